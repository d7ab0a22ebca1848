"""Drives headless Chromium over its DevTools pipe, for the tests of pages."""

import base64
import fcntl
import json
import os
import shutil
import subprocess

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)


class Browser:
    def __init__(self, profile):
        commands, self._commands = os.pipe()
        replies, answering = os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (commands, answering)]
        # Chromium reads commands from descriptor 3 and answers on 4. It cannot sandbox as root.
        command = ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', "bash", CHROMIUM]
        command += ["--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        command += ["--disable-gpu", "--hide-scrollbars", "--no-first-run"]
        command += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        command += ["--no-sandbox"] * (os.geteuid() == 0)
        self._process = subprocess.Popen(command, pass_fds=ends, stderr=subprocess.DEVNULL)
        for end in (commands, answering, *ends):
            os.close(end)
        self._replies, self._unread, self._count, self._session = replies, b"", 0, {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._unread:
            more = os.read(self._replies, 1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(message)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        os.write(self._commands, json.dumps(message).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._count:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, file, width=1240, dark=False):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 600}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.events.clear()
        self.call("Page.navigate", url=file.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression):
        """The expression for every element `e` that matches."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map((e) => {expression})")

    def point_at(self, selector, across):
        """Moves the mouse that share of the way across an element."""
        scrolled = "(e.scrollIntoView({block: 'center'}), e.getBoundingClientRect().toJSON())"
        (box,) = self.each(selector, scrolled)
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)

    def screenshot(self, selector):
        """PNG bytes for each element that matches."""
        place = "({x: r.x + scrollX, y: r.y + scrollY, width: r.width, height: r.height, scale: 1})"
        for clip in self.each(selector, f"((r) => {place})(e.getBoundingClientRect())"):
            shot = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
            yield base64.b64decode(shot["data"])

    def close(self):
        os.close(self._commands)  # Chromium ends with its pipe.
        self._process.wait(30)
        os.close(self._replies)

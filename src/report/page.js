"use strict";
// Links the charts of each section by one penalty. All of it is done in log λ.

const numbers = (text) => (text ? text.split(" ").map(Number) : []);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const plots = (figure) => [...figure.querySelectorAll("svg[data-area]")];

function short(value) {
  if (!Number.isFinite(value)) return "";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e7)) return value.toExponential(2).replace("+", "");
  return String(Number(value.toPrecision(size >= 1000 ? 4 : 3)));
}

// The value at `at` of a function known at the rising `knots`, held constant beyond them.
function interpolator(knots, at) {
  const next = knots.findIndex((knot) => knot >= at);
  if (next <= 0) return (valueAt) => valueAt(next === 0 ? 0 : knots.length - 1);
  if (!Number.isFinite(knots[next - 1])) return (valueAt) => valueAt(next);
  const share = (at - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return (valueAt) => (1 - share) * valueAt(next - 1) + share * valueAt(next);
}

function add(parent, tag, attributes = {}) {
  const child = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  set(child, attributes);
  return child;
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
}

// A chart along λ gets a cursor and shows its values there in the legend.
function followWithCursor(figure, moveTo) {
  const [low, high] = numbers(figure.dataset.x).map(Math.log);
  const position = "log" in figure.dataset ? Math.log : (value) => value;
  const [bottom, top] = numbers(figure.dataset.y).map(position);
  const series = [...figure.querySelectorAll("[data-values]")].map((item) => ({
    knots: numbers(item.dataset.lambdas).map(Math.log),
    values: numbers(item.dataset.values),
    readout: item.querySelector("b"),
    paint: item.querySelector("g"),
  }));
  const cursors = plots(figure).map((svg) => {
    const [left, up, width, height] = numbers(svg.dataset.area);
    const cursor = add(svg, "g", { class: "cursor" });
    add(cursor, "line", { y1: up, y2: up + height });
    const dots = series.map((s) => add(cursor.appendChild(s.paint.cloneNode()), "circle", { r: 4 }));
    const follow = (event) => {
      const point = new DOMPoint(event.clientX, event.clientY);
      const { x } = point.matrixTransform(svg.getScreenCTM().inverse());
      moveTo(low + clamp((x - left) / width, 0, 1) * (high - low));
    };
    svg.addEventListener("pointermove", follow);
    svg.addEventListener("pointerdown", follow);
    return (along, heights) => {
      set(cursor, {
        transform: `translate(${left + along * width} 0)`,
        display: along >= 0 && along <= 1 ? "inline" : "none",
      });
      dots.forEach((dot, k) => {
        const inside = heights[k] >= 0 && heights[k] <= 1;
        set(dot, inside ? { cy: up + height * (1 - heights[k]), r: 4 } : { r: 0 });
      });
    };
  });
  return (wanted) => {
    const at = wanted === -Infinity ? low : wanted;  // Least squares is off to the left.
    const heights = series.map(({ knots, values, readout }) => {
      const known = at > knots[0] - 0.3 && at < knots[knots.length - 1] + 0.3;
      const value = known ? interpolator(knots, at)((k) => values[k]) : NaN;
      readout.textContent = short(value);
      return (position(value) - bottom) / (top - bottom);
    });
    for (const draw of cursors) draw((at - low) / (high - low), heights);
  };
}

// Any other chart that depends on λ moves its points.
function followWithPoints(figure) {
  const knots = numbers(figure.dataset.frames).map(Math.log);
  const movers = [...figure.querySelectorAll("data")].flatMap((data, s) => {
    const [xs, ys] = [numbers(data.dataset.x), numbers(data.dataset.y)];
    return plots(figure).map((svg) => {
      const [left, up, width, height] = numbers(svg.dataset.area);
      const group = svg.querySelectorAll(".moves")[s];
      const points = [...group.children];
      const labels = group.nextElementSibling.children;
      const homes = points.map((point) => [point.cx?.baseVal.value, point.cy?.baseVal.value]);
      return (between) => points.forEach((point, i) => {
        const share = (list) => between((k) => list[k * points.length + i]) / 1000;
        const x = xs.length ? left + width * share(xs) : homes[i][0];
        const y = up + height * (1 - share(ys));
        if (Number.isNaN(x) || Number.isNaN(y)) return;
        set(point, point.cx ? { cx: x, cy: y } : { y });
        if (labels[i]) set(labels[i], { transform: `translate(${x - homes[i][0]} ${y - homes[i][1]})` });
      });
    });
  });
  return (at) => movers.forEach((move) => move(interpolator(knots, at)));
}

for (const section of document.querySelectorAll("section")) {
  const alongLambda = [...section.querySelectorAll("figure[data-x]")];
  if (alongLambda.length === 0) continue;
  const control = section.querySelector(".control");
  const [output, slider, reset] = control.children;
  const limits = alongLambda.flatMap((figure) => numbers(figure.dataset.x).map(Math.log));
  const [low, high] = [Math.min(...limits), Math.max(...limits)];
  const followers = [
    ...alongLambda.map((figure) => followWithCursor(figure, moveTo)),
    ...[...section.querySelectorAll("figure[data-frames]")].map(followWithPoints),
  ];
  function moveTo(at) {
    slider.value = clamp(at, low, high);
    output.textContent = `λ = ${short(Math.exp(at))}`;
    slider.setAttribute("aria-valuetext", output.textContent);
    for (const follow of followers) follow(at);
  }
  const start = Math.log(Number(section.dataset.lambda));
  const restart = () => moveTo(Number.isNaN(start) ? high : start);
  set(slider, { min: low, max: high });
  slider.addEventListener("input", () => moveTo(Number(slider.value)));
  reset.addEventListener("click", restart);
  control.hidden = false;
  restart();
}

"""Sheets of xlsx and ods workbooks. Those written here by hand follow what Excel and Calc write."""

import datetime as dt
import zipfile

import openpyxl
import pandas as pd
import pytest

ROWS = [["x", "kind", "y"], *([i * 0.5, "ab"[i % 2], i * i % 7 + 0.25] for i in range(12))]


def save(shell, sheets, hidden=(), epoch=None):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(shell.folder / "book.xlsx")
    return "book.xlsx"


def pack(shell, parts):
    with zipfile.ZipFile(shell.folder / "book", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return "book"


def by_hand(shell, rows, texts="", styles="", prologue="", settings=""):
    def links(**targets):
        each = (f'<Relationship Id="{k}" Type="x/{k}" Target="{v}"/>' for k, v in targets.items())
        return f"<Relationships>{''.join(each)}</Relationships>"

    book_links = links(worksheet="/xl/a.xml", sharedStrings="b.xml", styles="../c.xml")
    sheets = '<sheets><sheet name="S" r:id="worksheet"/></sheets>'
    parts = {
        "_rels/.rels": links(officeDocument="xl/book.xml"),
        "xl/_rels/book.xml.rels": book_links,
        "xl/book.xml": f"<workbook>{sheets}{settings}</workbook>",
        "xl/a.xml": f"{prologue}<x:worksheet><x:sheetData>{rows}</x:sheetData></x:worksheet>",
        "xl/b.xml": f"<sst><si><t>x</t></si><si><t>value</t></si>{texts}</sst>",
        "c.xml": f"<styleSheet>{styles}</styleSheet>",
    }
    return pack(shell, parts)


def column_of(*written):
    header = '<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>'
    return header + "".join(f"<x:row><x:c><x:v>1</x:v></x:c>{cell}</x:row>" for cell in written)


def test_titles_margins_and_notes_are_no_part_of_the_table(shell):
    expected = shell.coefficients(save(shell, {"S": ROWS}), "--target", "y")
    framed = [["Sales by kind"], [], *([None, *row] for row in ROWS), [], ["Source: a survey"]]
    assert shell.coefficients(save(shell, {"S": framed}), "--target", "y") == expected


def test_a_sheet_is_chosen_by_name_then_number_and_else_the_first_with_data(shell):
    sheets = {"empty": [], "old": ROWS[:6], "sales": ROWS, "3": ROWS[:9]}
    book = save(shell, sheets, hidden=["old"])
    assert shell.fit(book, "--target", "y")["rows"]["used"] == 12
    assert '--sheet chooses "3"' in shell.run("fit", book, "--target", "y").stderr
    for sheet, rows in [("old", 5), (2, 5), (3, 8), (4, 8)]:
        assert shell.fit(book, "--target", "y", "--sheet", sheet)["rows"]["used"] == rows
    assert '"sales"' in shell.error("fit", book, "--target", "y", "--sheet", "Sale")
    assert "no rows" in shell.error("fit", book, "--target", "y", "--sheet", 1)


@pytest.mark.parametrize("epoch", [dt.datetime(1899, 12, 30), dt.datetime(1904, 1, 1)])
def test_dates_and_times_are_read_under_either_epoch(shell, epoch):
    values = {
        dt.date(2024, 2, 29): "2024-02-29",
        dt.datetime(1999, 12, 31, 23, 59, 58): "1999-12-31 23:59:58",
        dt.time(3, 4, 5): "11045",
        dt.timedelta(hours=30): "108000",
        12345678901234: "12345678901234",
        False: "false",
    }
    book = save(shell, {"S": [["x", "value"], *([1, value] for value in values)]}, epoch=epoch)
    assert shell.cells(book, ["value"]) == {"value": tuple(values.values())}


def test_every_kind_of_cell_has_its_value(shell):
    written = {
        '<c t="s"><v>2</v></c>': "rich & plain_x0041_",
        '<c t="inlineStr"><is><t><![CDATA[a<b]]><!-- > -->&#xE9;</t></is></c>': "a<bé",
        '<c t="str"><f>A1&amp;"k"</f><v>1k</v></c>': "1k",
        '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>': "#DIV/0!",
        "<c r='B6' note='>'><f>1+1</f><v>2.5E-1</v></c>": "0.25",
        '<c t="b"><v>1</v></c>': "true",
        '<c s="1"><v>59</v></c>': "1900-02-28",
        '<c s="1"><v>61</v></c>': "1900-03-01",
        '<c s="2"><v>61</v></c>': "61",
        '<c s="1"/>': "",
        '<c t="str"><v>_xD83D__xDE00__x0041__xd83d__xde01_</v></c>': "😀A😁",
        '<c t="str"><v>_xD83D__x0041__xDE00_</v></c>': "_xD83D_A_xDE00_",
    }
    texts = "<si><r><t>rich &amp;</t></r><r><t> plain_x005F_x0041_</t></r><rPh><t>no</t></rPh></si>"
    styles = """<numFmts><numFmt numFmtId="164" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts>
        <cellStyleXfs><xf numFmtId="0"/></cellStyleXfs>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs>"""
    book = by_hand(shell, column_of(*written), texts, styles)
    assert shell.cells(book, ["value"]) == {"value": tuple(written.values())}


def test_a_sheet_longer_than_any_buffer_loses_nothing(shell):
    texts = tuple(f"t&{'é' * (i % 50)}{i}" for i in range(5000))
    written = (f'<c t="str"><v>{text.replace("&", "&amp;")}</v></c>' for text in texts)
    assert shell.cells(by_hand(shell, column_of(*written)), ["value"]) == {"value": texts}


def test_errors_and_formulas_without_results_are_never_taken_for_numbers(shell):
    for cell, reason in [("#DIV/0!", '"#DIV/0!"'), ("=A2*2", "not its result")]:
        book = save(shell, {"S": [*ROWS, [cell, "a", 1]]})
        message = shell.error("fit", book, "--target", "y")
        assert 'sheet "S", row 14' in message
        assert reason in message
    assert shell.fit(book, "--target", "y", "--ignore", "x")["rows"]["used"] == 13


def formulas(*results):
    return column_of(*(f"<c><f>A2*2</f><v>{result}</v></c>" for result in results))


@pytest.mark.parametrize("calculation", ['fullCalcOnLoad="1"', 'calcMode="manual"'])
def test_zeros_that_stand_for_results_are_refused(shell, calculation):
    """As XlsxWriter stores them, unless it is told a result."""
    settings = f"<calcPr {calculation}/>"
    array = '<c><f t="array" ref="B2:B3">A2:A3</f><v>0</v></c>', "<c><v>0</v></c>"
    for rows in (formulas(0, 0, 0), column_of(*array)):
        message = shell.error("fit", by_hand(shell, rows, settings=settings), "--target", "x")
        assert "row 2, column B: the file has a formula but not its result" in message
        assert "recalculate" in message
    told = by_hand(shell, formulas(0, 2, 0), settings=settings)
    assert shell.cells(told, ["value"]) == {"value": ("0", "2", "0")}
    assert shell.cells(by_hand(shell, formulas(0, 0)), ["value"]) == {"value": ("0", "0")}


def test_totals_without_results_are_no_row(shell):
    expected = shell.coefficients(save(shell, {"S": ROWS}), "--target", "y")
    book = save(shell, {"S": [*ROWS, ["=SUM(A2:A13)", "Total", "=SUM(C2:C13)"]]})
    assert shell.coefficients(book, "--target", "y") == expected
    assert "ends above row 14" in shell.run("fit", book, "--target", "y").stderr


def test_hidden_rows_and_columns_are_read_with_a_note(shell):
    expected = shell.coefficients(save(shell, {"S": ROWS}), "--target", "y")
    book = openpyxl.load_workbook(shell.folder / "book.xlsx")
    for row in (4, 5, 9, 30):
        book.active.row_dimensions[row].hidden = True
    book.active.column_dimensions["B"].hidden = True
    book.save(shell.folder / "book.xlsx")
    assert shell.coefficients("book.xlsx", "--target", "y") == expected
    notes = shell.run("fit", "book.xlsx", "--target", "y").stderr
    assert "hides 3 rows, starting at 4" in notes
    assert "hides 1 column, starting at B" in notes

    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = (
        f'<table:table-row table:visibility="{"filter" if x == 2 else "visible"}">'
        f"{cell.format(x)}{cell.format(x * x)}</table:table-row>"
        for x in range(2, 9)
    )
    content = f"""<office:document-content><office:body><office:spreadsheet>
        <table:table table:name="S">{"".join(rows)}</table:table>
        </office:spreadsheet></office:body></office:document-content>"""
    notes = shell.run("fit", pack(shell, {"content.xml": content}), "--target", 2).stderr
    assert "hides 1 row, starting at 1" in notes


@pytest.mark.parametrize(
    ("rows", "prologue", "reason"),
    [
        (column_of('<c t="s"><v>9</v></c>'), "", "which is absent"),
        ('<row r="5"><c><v>1</v></c></row><row r="2"><c><v>1</v></c></row>', "", "out of place"),
        ('<row><c r="ZZZZ1"><v>1</v></c></row>', "", "out of place"),
        ("<row><c><v>&a;</v></c></row>", '<!DOCTYPE a [<!ENTITY a "1">]>', "document type"),
        ("<row><c><v>1", "", "mismatched tag"),
    ],
)
def test_a_malformed_sheet_is_refused(shell, rows, prologue, reason):
    assert reason in shell.error("fit", by_hand(shell, rows, prologue=prologue), "--target", 1)


def test_other_containers_say_what_to_do(shell):
    assert "unpack" in shell.error("fit", pack(shell, {"a.csv": "x,y\n1,2\n"}), "--target", "y")
    old = shell.write(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "old.xls")
    assert "save it as xlsx" in shell.error("fit", old, "--target", "y")


def test_ods_cells_repeat_and_have_types(shell):
    def row(attributes, text="", repeats=1):
        return f"""<table:table-row table:number-rows-repeated="{repeats}">
          <table:table-cell office:value-type="float" office:value="1"/>
          <table:table-cell {attributes} table:number-columns-repeated="2">{text}</table:table-cell>
          <table:table-cell table:number-columns-repeated="16000"/></table:table-row>"""

    names = "".join(
        f"<table:table-cell><text:p>{name}</text:p></table:table-cell>" for name in "xab"
    )
    note = "<office:annotation><text:p>no</text:p></office:annotation>"
    rows = [
        f"<table:table-row>{names}</table:table-row>",
        row('office:value-type="percentage" office:value="0.5"', "<text:p>50%</text:p>", 2),
        row('office:value-type="time" office:time-value="PT01H00M01.5S"'),
        row('office:value-type="date" office:date-value="2024-02-29"', "<text:p>29/2</text:p>"),
        row("", f'{note}<text:p>a<text:s text:c="2"/><text:span>b</text:span>c</text:p>'),
        '<table:table-row table:number-rows-repeated="1048000"></table:table-row>',
    ]
    content = f"""<office:document-content><office:body><office:spreadsheet>
        <table:table table:name="S">{"".join(rows)}</table:table>
        </office:spreadsheet></office:body></office:document-content>"""
    values = ("0.5", "0.5", "3601.5", "2024-02-29", "a  bc")
    assert shell.cells(pack(shell, {"content.xml": content}), "ab") == {"a": values, "b": values}


def test_a_cell_merged_down_stands_for_each_of_its_rows(shell):
    book = openpyxl.Workbook()
    for row in [["A title"], [], *ROWS]:
        book.active.append(row)
    for cells in ("A1:C2", "B4:B8", "B9:B15"):
        book.active.merge_cells(cells)
    book.save(shell.folder / "book.xlsx")
    assert shell.cells("book.xlsx", ["kind"]) == {"kind": tuple("aaaaabbbbbbb")}

    def row(number, cell):
        first = f'<table:table-cell office:value-type="float" office:value="{number}"/>'
        return f"<table:table-row>{first}{cell}</table:table-row>"

    text = '<table:table-cell table:number-rows-spanned="{}"><text:p>{}</text:p></table:table-cell>'
    rows = f"<table:table-row>{text.format(1, 'x')}{text.format(1, 'kind')}</table:table-row>"
    rows += row(1, text.format(2, "a")) + row(2, "<table:covered-table-cell/>") + row(3, "")
    content = f"""<office:document-content><office:body><office:spreadsheet>
        <table:table table:name="S">{rows}</table:table>
        </office:spreadsheet></office:body></office:document-content>"""
    assert shell.cells(pack(shell, {"content.xml": content}), ["kind"]) == {"kind": ("a", "a", "")}


def test_text_whose_point_may_group_thousands_is_asked_about(shell):
    table = pd.DataFrame({"x": range(1, 31), "y": [f"{k}.250" for k in range(1, 31)]})
    table.to_excel(file := shell.folder / "sums.xlsx", index=False)
    flags = [file, "--target", "y", "--lambda", 0]
    assert "decimals or thousands" in shell.error("fit", *flags)
    for mark, slope in ((".", 1), (",", 1000)):
        (target,) = shell.fit(*flags, "--decimal", mark)["targets"]
        assert target["coefficients"]["x"] == pytest.approx(slope)

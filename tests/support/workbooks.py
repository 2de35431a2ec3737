"""The least that makes an xlsx or ods workbook, from rows by sheet name. A name in brackets is hidden."""

import io
import zipfile
from xml.sax.saxutils import escape

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


def _relations(kind, targets):
    own = (
        f'<Relationship Id="r{n}" Type="{_RELATIONS}/{kind}" Target="{each}"/>'
        for n, each in enumerate(targets)
    )
    return f"<Relationships>{''.join(own)}</Relationships>"


def xlsx(sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>' if value else "<c/>"
        return f'<c t="{"b" if isinstance(value, bool) else "n"}"><v>{+value}</v></c>'

    parts, listed = {}, ""
    for n, (name, rows) in enumerate(sheets.items()):
        body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        parts[f"worksheets/{n}.xml"] = f'<worksheet xmlns="{_MAIN}"><sheetData>{body}</sheetData></worksheet>'
        listed += f'<sheet name="{name}" state="{"hidden" if name[0] == "(" else "visible"}" r:id="r{n}"/>'
    parts["_rels/workbook.xml.rels"] = _relations("worksheet", list(parts))
    parts["workbook.xml"] = (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}"><sheets>{listed}</sheets></workbook>'
    )
    root = {"_rels/.rels": _relations("officeDocument", ["xl/workbook.xml"])}
    return zipped(root | {f"xl/{name}": text for name, text in parts.items()})


def ods(sheets):
    def cell(value):
        if isinstance(value, str):
            text = f' office:value-type="string"><text:p>{escape(value)}</text:p>' if value else ">"
        elif isinstance(value, bool):
            text = f' office:value-type="boolean" office:boolean-value="{str(value).lower()}">'
        else:
            text = f' office:value-type="float" office:value="{value}">'
        return f"<table:table-cell{text}</table:table-cell>"

    body = (
        '<style:style style:name="hidden" style:family="table">'
        '<style:table-properties table:display="false"/></style:style>'
    )
    for name, rows in sheets.items():
        own = "".join(f"<table:table-row>{''.join(map(cell, row or ['']))}</table:table-row>" for row in rows)
        style = ' table:style-name="hidden"' * (name[0] == "(")
        body += f'<table:table table:name="{name}"{style}>{own}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{body}</office:document-content>",
        }
    )

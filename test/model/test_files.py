import os

import pytest

from legkin_ros import LegkinError
from legkin_ros.model import files
from legkin_ros.model.files import parse_xml, read_table, read_xml, write_atomically
from support.models import write


@pytest.mark.parametrize(
    "data",
    [
        '\ufeff<a name="é°"/>'.encode(),
        '<?xml version="1.0" encoding="UTF-16"?>\r\n<a name="é°"/>'.encode("utf-16"),
        '<?xml version="1.0" encoding="windows-1252"?><a name="é°"/>'.encode("cp1252"),
        '<?xml version="1.0" encoding="GB2312"?><!-- 腿 --><a name="é°"/>'.encode("gb2312"),
        '\n  <?xml version="1.0"?><a name="é°"/>'.encode(),
        '<?xml version="0.0" ?><a name="é°"/>'.encode(),
        '<!-- ---- legs ---- --><a name="é°"><drake:thing/></a>'.encode(),
        '<!DOCTYPE a [<!ENTITY n "é°">]><a name="&n;"/>'.encode(),
    ],
)
def test_xml_as_editors_save_it(tmp_path, data):
    assert read_xml(write(tmp_path / "a.xml", data)).get("name") == "é°"


def test_a_string_has_no_encoding_left_to_declare():
    text = '<?xml version="1.0" encoding="ISO-8859-1"?><a name="é"/>'
    assert parse_xml(text, "goal").get("name") == "é"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1"),
        (b"<a>\n<b>\n</a>", "line 3: .*b line 2.*left open"),
        ('<a>\n<b name="é"/></a>'.encode("cp1252"), "line 2.*UTF-8"),
        (b"<a>" * 300 + b"</a>" * 300, "limit"),
        (b'<?xml version="1.0" encoding="utf-16"?><a/>', "declares UTF-16 but"),
        (b"<a/><a/>", "Extra content"),
        (b'<a x="1" x="2"/>', "redefined"),
    ],
)
def test_bad_xml_is_refused_with_its_place(tmp_path, data, message):
    with pytest.raises(LegkinError, match=rf"a\.xml: .*{message}"):
        read_xml(write(tmp_path / "a.xml", data))


def test_entities_read_no_file(tmp_path):
    other = write(tmp_path / "other.txt", "words")
    text = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other.as_uri()}">]><a>&e;</a>'
    with pytest.raises(LegkinError, match="'e'"):
        read_xml(write(tmp_path / "a.xml", text))


def test_entities_cannot_grow_without_bound(tmp_path):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(7))
    text = f'<!DOCTYPE a [<!ENTITY e0 "word">{levels}]><a>&e7;</a>'
    with pytest.raises(LegkinError, match="limit"):
        read_xml(write(tmp_path / "a.xml", text))


def test_size_limit(tmp_path):
    path = write(tmp_path / "a.xml", b"<a/>")
    os.truncate(path, files.MAX_XML_BYTES + 1)
    with pytest.raises(LegkinError, match="over the limit of 16 MB"):
        read_xml(path)


@pytest.mark.parametrize(
    "text",
    [
        "mark,x_mm\nA,1.5\nB,-20\n",
        "\ufeffmark,x_mm\r\nA,1.5\r\nB,-20\r\n",
        "mark,x_mm\rA,1.5\rB,-20",
        "mark;x_mm\nA;1,5\n;\n\nB;-20\n",
        "sep=;\nmark;x_mm;\nA;1.5;\nB;−20;\n",
        "mark\tx_mm\nA\t1,5\nB\t-2E+01\n",
        "# mark,x_mm\nA,1.5\n# C,7\n#\nB,-20\n",
        "#,mark,x_mm\n#1,A,1.5\n#2,B,-20\n",
        'Bench, Monday\n\n X mm , note, "Mark"\n"1,5", "a, b", A\n# later\n-20,, B\n',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    rows = read_table(write(tmp_path / "my table.CSV", text), ["x_mm"], text=["mark"])
    assert [row.values for row in rows] == [{"mark": "A", "x_mm": 1.5}, {"mark": "B", "x_mm": -20}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a,c\n1,2\n", "no column 'b'"),
        ("a,b\n", "no rows"),
        ("a,b,b\n1,2,3\n", "two columns"),
        ("a,b\n1,2\n\n1,\n", "line 4 has nothing in column 'b'"),
        ("a,b\n1,5,2,5\n", "line 2 has more cells"),
        ("a,b\n1,nan\n", "line 2, column 'b': 'nan'"),
        ("a,b\n1,2\n#DIV/0!,3\n", "line 3, column 'a': '#DIV/0!'"),
        ("a;b\n1;2\n#NV;3\n", "line 3, column 'a': '#NV'"),
        ("a,b\n1,2 mm\n", "'2 mm' is not a plain number"),
        ('a,b\n1,"1,234"\n', "'1,234'"),
        ("a;b\n1;1.234,5\n", "thousands"),
        ("a;b\n1,5;1.234\n", "line 2, column 'b': '1.234'"),
        ("a,b\n1,2\n°".encode("cp1252"), "line 3 is not UTF-8"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, data, message):
    with pytest.raises(LegkinError, match=message):
        read_table(write(tmp_path / "t.csv", data), ["a", "b"])


def test_optional_columns_and_cells(tmp_path):
    rows = read_table(write(tmp_path / "t.csv", "a,b\n1,\n\n2,3\n"), ["a"], optional=["b", "c"])
    assert [(row.line, row.values) for row in rows] == [(2, {"a": 1}), (4, {"a": 2, "b": 3})]


def test_row_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TABLE_ROWS", 5)
    with pytest.raises(LegkinError, match="limit of 5 lines"):
        read_table(write(tmp_path / "t.csv", "a\n" + "1\n" * 5), ["a"])


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = write(tmp_path / "a.txt", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LegkinError, match="No space"):
        write_atomically(path, "new")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.txt", "old")]


def test_writing_keeps_links_and_permissions(tmp_path):
    real = write(tmp_path / "real.txt", "old")
    real.chmod(0o640)
    (link := tmp_path / "link.txt").symlink_to(real)
    write_atomically(link, "né")
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == ("né".encode(), 0o640)

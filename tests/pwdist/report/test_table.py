from pwdist.report.table import Table


def test_table_html_escapes_text():
    assert "<b>" not in Table("<b>", ["<b>"], [["<b>"]], "<b>").render_html()

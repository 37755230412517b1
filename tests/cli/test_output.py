from spamnb.cli.output import say_table


def test_a_table_lines_up_wide_characters_and_combining_marks(capsys):
    say_table([("迷惑", 1), ("e\u0301", 22), ("abc", 3)], "<>")
    assert capsys.readouterr().out.splitlines() == ["迷惑   1", "e\u0301     22", "abc    3"]

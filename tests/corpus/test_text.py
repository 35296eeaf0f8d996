import random

import pytest

from stenocode.decoding import decode

SAVED = [
    ("cp1251", "# coding: cp1251\nимя = 1\n"),
    ("koi8-r", "#!/usr/bin/python\n# -*- coding: koi8-r -*-\nда = 1\n"),
    ("cp1251", '# Считаем сумму заказа\ntotal = sum(prices)\nprint("Итого", total)\n'),
    ("cp1251", "# coding: cp1251\nя = 1\n"),
    ("cp1252", 'name = "café"\n'),
    ("cp1252", "# mise à jour\n"),
    ("cp1252", "# é um teste\n"),
    ("cp1252", 'price = "£5"\n'),
    ("cp1252", '// Größe prüfen\nconst label = "Preis in € – netto";\n'),
    ("cp1250", '# Zwraca liczbę błędów\nprint("Nie można otworzyć pliku")\n'),
    ("shift_jis", 'x <- "一覧表"\n'),
    ("cp932", '// 注文の一覧を表示する\nString title = "ソート可能";\n'),
    ("gbk", '# 计算订单总额\nprint("用户名不能为空")\n'),
    ("euc-kr", '# 주문 합계를 계산한다\nprint("파일을 찾을 수 없습니다")\n'),
    ("utf-16", 'x <- "一覧表"\n'),
    ("utf-16-be", 'total = len("итог")\n'),
    ("utf-32", "x = 'é'\n"),
    ("utf-8", "# coding: latin-1\nx = 'é'\n"),
]


@pytest.mark.parametrize("padding", [0, 3000])
@pytest.mark.parametrize(("encoding", "text"), SAVED)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(encoding, text, padding):
    filler = "total = total + 1\n" * padding
    text = text + filler if "coding" in text else filler + text
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("text", ['name = "Zoë"\n', 'имя = "一覧表"\n', "\ufeffx = 'ü'\n"])
def test_a_stray_byte_does_not_garble_the_rest_of_a_utf8_file(text):
    assert decode(text.encode() + b"# caf\xe9\n") == text.lstrip("\ufeff") + "# café\n"


def test_any_bytes_give_text_that_can_be_stored():
    draw = random.Random(0)
    pieces = [
        b"a",
        b"\r",
        b"\n",
        b"\0",
        b"\x81",
        b"\xe9",
        b"\xff\xfe",
        b"\xed\xa0\x80",
        "é表".encode(),
        b"# coding: hex\n",
    ]
    for _ in range(500):
        text = decode(b"".join(draw.choices(pieces, k=draw.randrange(12))))
        assert "\r" not in text and text.encode().decode() == text

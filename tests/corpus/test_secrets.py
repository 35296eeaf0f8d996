"""Every secret here is made up, and those in a service's format are assembled so that no scanner takes them."""

import base64
import random
import string
from pathlib import Path

import pytest

from stenocode.languages import LANGUAGES
from stenocode.languages.tokens import COMMENT, NEWLINE, OPERATOR, SPACE, STRING
from stenocode.privacy.secrets import MARKER, redact


def made_up(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


# A form has § where its secret goes and ⏎ for a line break. Its section says how plain that secret may be.
SECRETS = {"mixed": ["kettle42", "Juniper6Kettle", "w1nter-k3ttle!"]}
SECRETS["word"] = [*SECRETS["mixed"], "sunshine"]
SECRETS["any"] = [*SECRETS["word"], "correct horse battery", "p@$$w0rd!#é"]
SECRETS["kept"] = [""]


def forms(*sections):
    for file in sorted((Path(__file__).parent / "secret_forms").iterdir()):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("== "):
                section = line[3:]
            elif section in sections:
                yield file.stem, line.replace("⏎", "\n"), SECRETS[section]


def hides(form, secret, language):
    return not any(word in redact(form.replace("§", secret), language) for word in secret.split())


@pytest.mark.parametrize("is_known", [True, False])
def test_secrets_are_hidden(is_known):
    missed = [
        (form, secret)
        for language, form, secrets in forms("any", "word", "mixed")
        for secret in secrets
        if not hides(f"a = 1\n{form}\nb = 2\n", secret, language if is_known else None)
    ]
    assert not missed


@pytest.mark.parametrize("is_known", [True, False])
def test_ordinary_code_is_unchanged(is_known):
    results = [(form, redact(form, language if is_known else None)) for language, form, _ in forms("kept")]
    assert not [redacted for form, redacted in results if redacted != form]


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('url = "postgres://me:§@db/x"', "s3cr@t"),
        ('url = "https://§@host/x.git"', made_up(20, "abcdef012")),
        ('dsn = "Server=db;Password=§;Port=1"', "hunter"),
        ('get("https://host/?api_key=§&q=1")', "abcdef"),
        ('headers = ["Bearer §"]', "abc.def-123"),
        ('headers = ["Basic §"]', base64.b64encode(b"me:hunter").decode()),
        ("# password: §", "hunter2"),
        ('token = "§"', made_up(12)),
        ('token = "§"', "my_own_token"),
        ('key = "§"', made_up(32, "0123456789abcdef")),
        ('x = "§"', "AKIA" + made_up(16, string.ascii_uppercase)),
        ("# §", "ghp" + "_" + "a" * 36),
        ('x = "§"', "xoxb" + "-1234567890-abcdefghij"),
        ('x = "§"', "sk" + "_live_" + "a" * 24),
        ('x = "§"', "sk" + "-proj-" + "b" * 40),
        ('x = "§"', "AIza" + "c" * 35),
        ('x = "§"', "eyJ" + "hbGciOiJub25lIn0.eyJzdWIiOiJ4In0.abc"),
        ('x = "https://hooks.slack.com/services/§"', "T000/B000/" + "x" * 24),
        ('x = "§"', made_up(40)),
    ],
)
def test_secrets_known_by_their_form(line, secret):
    assert redact(line.replace("§", secret)) == line.replace("§", MARKER)


@pytest.mark.parametrize(
    "joint", ["\n", "\r\n", "\\n", '\\n" +\n    "', "\n# ", '");\nkey.append("', "',\n  '"], ids=range(7)
)
@pytest.mark.parametrize("kind", ["RSA ", "OPENSSH ", ""])
def test_private_keys_however_they_are_written(joint, kind):
    lines = [made_up(64, seed=1), "a" * 64, "Zz9/Qq=="]
    text = 'k = "' + joint.join([f"-----BEGIN {kind}PRIVATE" + " KEY-----", *lines, f"-----END {kind}PRIVATE KEY-----"])
    assert redact(text + '"\nrest = 1\n') == 'k = "' + joint.join([MARKER] * 5) + '"\nrest = 1\n'


@pytest.mark.parametrize("name", ["sk" + "_test_predictions_all", "loadPkcs8PrivateKeyFromEncryptedPemBytesOrFail"])
def test_a_name_in_code_is_not_taken_for_a_token_or_a_line_of_a_key(name):
    token = "ghp" + "_" + made_up(36)
    text = 'header = "-----BEGIN PRIVATE' + f' KEY-----"\n{name}(x)\ny = {token}\n'
    assert redact(text, "python").endswith(f"\n{name}(x)\ny = {MARKER}\n")


def test_a_password_is_also_removed_where_it_has_no_name():
    assert redact('password = "hunter22"\nrun("hunter22")') == f'password = "{MARKER}"\nrun("{MARKER}")'


@pytest.mark.parametrize("name", ["x", "client", "VALUE"])
@pytest.mark.parametrize(
    "secret",
    [
        "Juniper6Kettle",
        "maple-otter-4821",
        "Tr0ub4dor&3",
        "xK9#mP2$vL",
        "q7w2e9r4t1y8",
        made_up(32, "0123456789abcdef"),
    ],
)
def test_some_values_are_hidden_under_any_name(name, secret):
    assert redact(f'{name} = f("{secret}")  # {secret}', "python") == f'{name} = f("{MARKER}")  # {MARKER}'


@pytest.mark.parametrize("sentence", ["This is not a secret, so change it.", "Otters juggle seven lanterns."])
def test_a_sentence_may_be_a_key(sentence):
    assert redact(f'SECRET_KEY = "{sentence}"', "python") == f'SECRET_KEY = "{MARKER}"'


def test_numbers_become_strings():
    assert redact("password = 482193\nport = 54321\n", "python") == f'password = "{MARKER}"\nport = 54321\n'
    key = ", ".join(f"(byte) 0x{byte:02x}" for byte in random.Random(0).randbytes(16))
    assert "0x" not in redact(f"byte[] aesKey = {{{key}}};", "java")
    assert MARKER not in redact(f"byte[] header = {{{key}}};", "java")


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_secret_is_found_deep_in_a_long_statement(language):
    rows = "".join(f'  setting_{row} = "plain",\n' for row in range(300))
    text = f'configure(\n{rows}  password = "sunshine",\n{rows}  user = "bo")\n'
    assert redact(text, language) == text.replace("sunshine", MARKER)


def test_a_long_list_of_passwords_is_hidden_to_its_end():
    text = "PASSWORDS = [\n" + '    "sunshine",\n' * 2000 + ']\nname = "bo"\n'
    assert redact(text, "python") == text.replace("sunshine", MARKER)


def laid_out(form, language, draw):
    """The same tokens, with other spaces, line breaks and comments wherever the language allows them."""
    comment = " # note" if language in ("python", "r") else " // note"
    pieces, depth = [], 0
    tokens = LANGUAGES[language].lex(form)
    for (kind, token), (following, _) in zip(tokens, [*tokens[1:], (NEWLINE, "")], strict=True):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        pieces.append(draw.choice([" ", "   ", "\t"]) if kind == SPACE and pieces[-1:] != ["\n"] else token)
        may_break = token in ("(", ",", "=", "<-", "?", "||", "+", "==", "??") and (depth or language != "python")
        if kind == OPERATOR and may_break and following != NEWLINE and draw.random() < 0.5:
            pieces.append(draw.choice(["\n", "\r\n", "\n\n", f"{comment}\n"]) + " " * draw.randrange(9))
    return "".join(pieces)


def test_layout_never_changes_the_verdict():
    draw, changed = random.Random(0), []
    for language, form, secrets in forms("any", "word", "kept"):
        code = form.replace("§", secrets[-1])
        for _ in range(4):
            text = laid_out(code, language, draw)
            if redact(text, language).count(MARKER) != redact(code, language).count(MARKER):
                changed.append(text)
    assert not changed


def shape(text, language):
    return [kind if kind in (STRING, COMMENT) else token for kind, token in LANGUAGES[language].lex(text)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_files_keep_their_other_tokens_and_a_second_pass_changes_nothing(language):
    draw = random.Random(0)
    own = [(form, secrets) for its, form, secrets in forms(*SECRETS) if its == language]
    for _ in range(150):
        text = "".join(form.replace("§", draw.choice(secrets)) + "\n" for form, secrets in draw.sample(own, 8))
        redacted = redact(text, language)
        if "<p>" not in text:  # The marker's brackets end the text of an element.
            assert shape(redacted, language) == shape(text, language)
        assert redact(redacted, language) == redacted
        assert "sunshine" not in redacted and "kettle42" not in redacted


@pytest.mark.parametrize("language", [None, *LANGUAGES])
def test_any_text_keeps_its_lines(language):
    pieces = """password token login " ' \"\"\" ` \\ é \ud800 İ ( ) [ ] { } , . ;""".split()
    pieces += """:// @ x1 # // /* */ r"( < > $ if def""".split()
    pieces += [
        " = ",
        ": ",
        " -> ",
        " + ",
        " ? ",
        " == ",
        " -p",
        "\n",
        "\r\n",
        " ",
        "123456",
        "kettle42",
        "switch",
        "case",
    ]
    pieces += ["-----BEGIN PRIVATE" + " KEY-----", "-----END PRIVATE KEY-----", made_up(40)]
    draw = random.Random(0)
    for _ in range(2000):
        text = "".join(draw.choices(pieces, k=draw.randrange(25)))
        redacted = redact(text, language)
        assert [redacted.count(end) for end in "\r\n"] == [text.count(end) for end in "\r\n"], text


@pytest.mark.parametrize("opening", ["(", "f(", "[", "{a: ", "x = ", "switch (password) { case ("])
def test_deep_nesting_is_read(opening):
    assert "sunshine" not in redact(f'password = {opening * 3000}\n;password = "sunshine"', "javascript")

"""Every secret here is made up, and those in a service's format are assembled so that no scanner takes them."""

import base64
import random
import string

import pytest

from stenocode.corpus.secrets import MARKER, redact


def made_up(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


@pytest.mark.parametrize("secret", ["hunter", "correct horse battery", "p@$$w0rd!#é"])
@pytest.mark.parametrize(
    "line",
    [
        'password = "§"',
        "DB_PASSWORD='§'",
        'self.passwd: str = "§"',
        'password: Optional[str] = b"§"',
        'connect(host="db", pwd="§", port=1)',
        'config["api_key"] = "§"',
        '{"clientSecret": "§", "user": "me"}',
        'private static final String PASSWORD =\n    "§";',
        'char[] password = "§".toCharArray();',
        'String password = new String("§");',
        "const accessToken = `§`;",
        'db.pass <- "§"',
        '"§" -> password',
        'Sys.setenv(AWS_SECRET_ACCESS_KEY = "§")',
        'props.put("spring.datasource.password", "§");',
        'source.setPassword("§");',
        'if password == "§":',
        'if (password.equals("§")) {',
        'if ("§".equals(password)) {',
        'os.environ.get("SMTP_PASSWORD", "§")',
        'password = os.getenv("PGPW", "§")',
        "const secret = process.env.SIGNING || '§';",
        'requests.get(url, auth=("me", "§"))',
        'smtp.login(user, "§")',
        'DriverManager.getConnection(url, "root", "§");',
        'SECRET_KEY = """§"""',
        'PASSWORD = (\n    "§"\n    "§"\n)',
        'PASSWORDS = ["§", "§"]',
        '# password = "§"',
        "# the old one, don't use it: password = '§'",
        'body = "{\\"password\\": \\"§\\"}";',
        'password = "§',
    ],
)
def test_assigned_secrets(line, secret):
    assert redact(f"a = 1\n{line}\nb = 2\n".replace("§", secret)) == f"a = 1\n{line}\nb = 2\n".replace("§", MARKER)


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


def test_a_password_is_also_removed_where_it_has_no_name():
    assert redact('password = "hunter22"\nrun("hunter22")') == f'password = "{MARKER}"\nrun("{MARKER}")'


@pytest.mark.parametrize(
    "text",
    [
        'password = input("Password: ") or get("x")',
        'password = os.environ["DB_PASSWORD"]',
        'password = getpass("Password for the database")',
        'password = ""',
        "connect(password=password, token=token1)",
        'fields = ["password", "email"]',
        'c("password", "email")',
        'password_field = "login-form"',
        'def check(password):\n    """Return whether it is right."""',
        'class BadPassword(Exception):\n    """Raised on login."""',
        'if token == "(" or token == "identifier":',
        'key = "name"; author = "Some Body"; passed = "yes"; compass = "north"',
        'headers = {"Authorization": f"Bearer {token}"}',
        "{'password': get('redis_password'), 'port': 1}",
        "if (typeof password === 'string') fetch(url, {credentials: 'include'})",
        'url = f"postgres://{user}:{password}@host:5432/db"',
        'if "-----BEGIN RSA PRIVATE KEY-----" in text:\n    return parse(text)',
        "void testParseMacEUI48ToEUI64() { AbstractSingletonProxyFactoryBean2 x; }",
        "# Basic PostgreSQL support, with Bearer authentication",
        'commit = "a4e69cf44a49c84a41a42e90c86995a843733968"',
    ],
)
def test_ordinary_code_is_unchanged(text):
    assert redact(text) == text


def test_any_text_keeps_its_lines():
    pieces = [
        "password",
        "token",
        " = ",
        ": ",
        '"',
        "'",
        '"""',
        "\n",
        "\r\n",
        "\\",
        "é",
        "\ud800",
        "(",
        ",",
        "://",
        "@",
    ]
    pieces += ["-----BEGIN PRIVATE" + " KEY-----", "-----END PRIVATE KEY-----", made_up(40), " -> ", "x1", "İ", " + "]
    draw = random.Random(0)
    for _ in range(3000):
        text = "".join(draw.choices(pieces, k=draw.randrange(25)))
        redacted = redact(text)
        assert [redacted.count(end) for end in "\r\n"] == [text.count(end) for end in "\r\n"], text

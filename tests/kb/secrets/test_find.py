import time

import pytest

from codeken.kb.secrets.find import find_secrets

VALUE = "Zq7madeUp41Value"
# Put together here, so that no scanner takes this file for a leak.
RANDOM = "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY2zA4"

PLANTED = [
    ("settings.py", 'SECRET_KEY = "§"'),
    ("settings.py", "DATABASES = {'default': {'USER': 'shop', 'PASSWORD': '§'}}"),
    ("settings.py", 'API_KEY: str = (\n    "§"\n)'),
    ("settings.py", 'password = os.environ.get("DB_PASSWORD", "§")'),
    ("db.py", 'def connect(host, password="§"): ...'),
    ("db.py", 'URL = "postgres://shop:§@db.example/shop"'),
    ("db.py", 'psycopg.connect("host=db password=§ user=shop")'),
    ("db.py", 'if form.password == "§":'),
    ("config.yml", "mail:\n  password: §  # the relay's\n  port: 25"),
    ("config.yml", "password: >-\n  §\nport: 25"),
    ("compose.yml", "    - MYSQL_ROOT_PASSWORD=§"),
    ("deploy.yaml", "- name: DB_PASSWORD\n  value: §"),
    ("deploy.yaml", '- name: DB_PASSWORD\n  value: "§"'),
    ("application.properties", "spring.datasource.password=§"),
    ("application.properties", "spring.datasource.password=${DB_PASSWORD:§}"),
    ("application.properties", "url=jdbc:mysql://db/shop?user=shop&password=§&ssl=true"),
    ("application.properties", "url=jdbc:oracle:thin:scott/§@db:1521:shop"),
    ("Db.cs", 'var c = "Server=db;User Id=sa;Password=§;";'),
    ("Web.config", '<add key="SmtpPassword" value="§" />'),
    ("settings.xml", "<password>§</password>"),
    ("beans.xml", '<property name="password"><value>§</value></property>'),
    ("config/secrets.yml", "production:\n  stripe: §"),
    ("credentials.json", '{\n  "type": "service",\n  "hmac": "§"\n}'),
    (".my.cnf", "[client]\nuser = root\npassword = §"),
    ("terraform.tfvars", 'db_password = "§"'),
    ("Db.java", 'source.setPassword("§");'),
    ("Db.java", 'DriverManager.getConnection(url, "shop", "§");'),
    ("Db.java", 'if (password.equals("§")) {'),
    ("Db.pm", "DBI->connect('dbi:mysql:shop', $user, '§', {RaiseError => 1});"),
    ("localconfig", "$db_pass = '§';"),
    ("app.pl", "app->secrets(['§']);"),
    ("app.pl", "my $pw = $ENV{DB_PASSWORD} // '§';"),
    ("wp-config.php", "define( 'DB_PASSWORD', '§' );"),
    ("db.js", 'const token = process.env.API_TOKEN || "§";'),
    ("db.go", 'const password string = "§"'),
    ("db.h", '#define DB_PASSWORD "§"'),
    ("LOGIN.cbl", "       01 WS-PASSWORD PIC X(16) VALUE '§'."),
    ("users.sql", "CREATE USER shop IDENTIFIED BY '§';"),
    ("backup.sh", "export PGPASSWORD=§"),
    ("backup.sh", "mysqldump -u root -p§ shop"),
    ("Dockerfile", "ENV DB_PASSWORD §"),
    (".pgpass", "db:5432:shop:shop:§"),
    (".netrc", "machine db login shop password §"),
    ("beans.xml", '<property value="§" name="password"/>'),
    ("web.xml", "<param-name>db.password</param-name>\n<param-value>§</param-value>"),
    ("db.php", "oci_connect('shop', '§', $host);"),
    ("db.pl", "my ($user, $password) = ('shop', '§');"),
    ("db.py", "USER, PASSWORD = 'shop', '§'"),
    ("db.py", "SECRET_KEY = \\\n    '§'"),
    ("db.py", "add_argument('--password', help='of the shop', default='§')"),
    ("db.py", '"""Connects. password: §"""'),
    ("db.py", "    The admin password is §."),
    ("db.py", "# old password: §"),
    ("db.py", "cx_Oracle.connect('scott/§@orcl')"),
    ("Db.cs", 'new NetworkCredential("shop", "§");'),
    ("Db.cs", 'public string Password { get; set; } = "§";'),
    ("db.go", 'sql.Open("mysql", "shop:§@tcp(db)/shop")'),
    ("deploy.rb", "set :db_password, '§'"),
    ("db.js", "const db = { password: process.env.DB || '§' }"),
    ("db.js", "jwt.sign(payload, '§')"),
    ("backup", "#!/bin/sh\nwget --password § $URL"),
    ("users.sql", "CREATE USER shop IDENTIFIED BY §;"),
    ("users.sql", "connect scott/§@orcl"),
    ("LOGIN.cbl", "           EXEC SQL CONNECT TO DB USER 'SHOP' USING '§' END-EXEC"),
    ("config.yml", "db: {user: shop, password: §}"),
    ("config.yml", "password:\n  §"),
    ("config.yml", ":password: &shared §"),
    ("config.yml", '"password": §'),
    ("deploy.yaml", "kind: Secret\ndata:\n  db: §\nmetadata:\n  name: shop2db"),
    ("main.tf", 'variable "db_password" {\n  default = "§"\n}'),
    (".htaccess", "SetEnv DB_PASSWORD §"),
    ("README.md", "The admin password is `§`."),
    ("client.rb", "headers = {'Authorization' => 'Bearer §'}"),
]


def values(path, text):
    return [text[found.start : found.end] for found in find_secrets(path, text)]


@pytest.mark.parametrize(("path", "text"), PLANTED)
def test_the_value_is_found_and_nothing_else(path, text):
    assert values(path, text.replace("§", VALUE) + "\n") == [VALUE]


@pytest.mark.parametrize(
    "value",
    ["hunter2", "tiger", "123456", "P@ss$w0rd#1", "correct horse battery staple", "$2a$10$N9qo8uLO", "mypassword"],
)
def test_a_password_need_not_look_random(value):
    assert values("a.py", f'password = "{value}"') == [value]
    assert values("a.ini", f"password = {value}") == [value]


@pytest.mark.parametrize(
    "token",
    [
        f"ghp_{RANDOM}",
        "AKIA" + "QWERTYUZOPLKJHGF",
        "xoxb-" + "123456789012-1234567890123-abcdef0123456789abcdef01",
        "sk_live_" + RANDOM[:24],
        f"sk-new-api03-{RANDOM}",
        "AIza" + RANDOM[:35],
        "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxMjM0In0." + RANDOM,
    ],
)
def test_a_known_token_needs_no_key(token):
    assert values("notes.txt", f"Ask Sam, or use {token} for now.\n") == [token]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("redis.conf", "requirepass {}"),
        ("a.properties", "db.password {}"),
        ("a.yml", "password: | \n  {}"),
        ("a.yml", '- name: DB_PASSWORD \n  value: "{}"'),
        ("a.pl", "$db_pass = qq({});"),
        ("a.rb", "config.secret_key_base = %q[{}]"),
        ("a.xml", "<password>\n  {}\n</password>"),
        ("a.sh", "curl -s -u admin:{} $URL"),
        ("a.sh", "sshpass -p {} ssh $HOST"),
        ("a.sh", "sqlplus -s scott/{}@orcl"),
        ("a.py", 'smtp.login("shop", "{}")'),
        ("a.py", 'get(url, auth=("shop", "{}"))'),
    ],
)
def test_a_password_in_an_odd_form_is_found(path, text):
    assert values(path, text.format("Zq7madeUp41") + "\n") == ["Zq7madeUp41"]


def test_each_part_of_a_long_value_is_found():
    assert values("a.py", f"SECRET_KEY = (\n    '{VALUE}'\n    'and9more'\n)\n") == [VALUE, "and9more"]
    assert values("a.properties", f"password={VALUE}\\\n    and9more\nport=1\n") == [VALUE + "\\", "and9more"]


def test_each_line_of_a_private_key_is_found():
    text = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{RANDOM}\n{RANDOM[::-1]}==\n-----END RSA PRIVATE KEY-----\n"
    assert values("id", text) == [RANDOM, RANDOM[::-1] + "=="]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "password = form.password"),
        ("a.py", "login(user, password=password)"),
        ("a.py", 'password = request.form["password"]'),
        ("a.py", 'password = ""'),
        ("a.py", 'FIELDS = ("username", "password", "email")'),
        ("a.py", 'PASSWORD_FIELD = "pin"\nNEW_PASSWORD = "new_password"'),
        ("a.py", 'errors = {"password": "That is too short."}'),
        ("a.py", 'token = "block_start"\nkey = "sha256"'),
        ("a.py", 'url = f"postgres://{user}:{password}@{host}"'),
        ("a.py", 'sql = "UPDATE users SET password=%s, token=? WHERE id=:id"'),
        ("a.py", "def test_HTTP2_responses_with_304_status_in_IPv6(): pass"),
        ("a.js", 'type = hidden ? "password" : "plain"'),
        ("a.pl", 'my $dsn = "host=$host;password=$password";'),
        ("a.html", '<input type="password" name="password"> <label for="password">Your password</label>'),
        ("a.yml", "password: ${DB_PASSWORD}\nsecret: <%= ENV['SECRET'] %>\napi_key: null\ntoken:\n  length: 32"),
        ("a.sh", 'PASSWORD=$(cat file)\nOLD_PWD=$PWD\nmysql -p"$PASSWORD"'),
        ("a.html", '<td class="secret">PERCIVAL01</td>'),
        ("a.py", 'cache_key = "a1B2c3D4e5"\npublic_key = "a1B2c3D4e5"'),
        ("a.rst", ".. method:: authenticate(request, password=None):"),
        ("a.py", "# The password is checked against sha256sums.\n# password: required"),
        ("a.yml", "password:\n  minimum: 8\nsecrets:\n  - database"),
        ("a.sh", "mysql --password --host db"),
        ("requirements.txt", "detect-secrets==1.5.52"),
        ("package.json", '{"parse-passwd": "^1.0.0", "generate-password": "1.7.1"}'),
        ("locale/de.json", '{"password": "Kennwort"}'),
        ("package-lock.json", f'"integrity": "sha512-{RANDOM}{RANDOM}abcdefghijklmn=="'),
    ],
)
def test_ordinary_code_is_left_alone(path, text):
    assert values(path, text + "\n") == []


@pytest.mark.parametrize(
    "piece",
    [
        "password",
        "password=",
        'password="',
        "a1B2" * 6 + " ",
        "://a:",
        "PRIVATE KEY-----",
        "a:",
        "curl -u ",
        "<password> ",
        "auth=(",
        "a, password, ",
        "grant identified by ",
        "# password is ",
    ],
)
def test_time_is_linear_in_a_hostile_line(piece):
    def seconds(size):
        started = time.process_time()
        find_secrets("secrets.yml", piece * (size // len(piece)))
        return time.process_time() - started

    seconds(100)
    assert seconds(80_000) < 8 * max(seconds(20_000), 0.02)

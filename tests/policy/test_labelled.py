import pytest

from smf.policy.secrets import mask

TOKEN = "9f8e7d6c5b4a39281706"
LAYOUTS = [
    ("| user | password | role |\n|---|---|---|\n| ada | {} | admin |\n\n| a | b |", "swordfish"),
    ("| user | **DB password** |\n|:--|--:|\n| ada | `{}` |", "correct horse battery"),
    ("user | Password (prod)\nada | {} (rotated monthly)", "Qp7!zzle"),
    ("| | Dev | Prod |\n|---|---|---|\n| Host | a | b |\n| Password | - | {} |", "Qp7!zzle"),
    ("| Field | Value |\n|---|---|\n| Wi-Fi password | {} |\n| Room | Kiln |", "swordfish"),
    ("| Password | {} |\n| User | ada |", "swordfish"),
    ("| user | password |\n|---|---|\n| ada | {} |", "Correct Horse Café"),
    ("Password: {} (rotated monthly)", "swordfish"),
    ("| user | pass |\n|---|---|\n| ada | {} |", "swordfish"),
    ("| user | password |\n|---|---|\n| ada | {} |", "Qp(7)zzle"),
    ("| Credentials | ada / {} |", "Qp7!zzle"),
    ("| name | value |\n|---|---|\n| STRIPE_KEY | {} |", TOKEN),
    ("<b>Password:</b> {}<br>", "swordfish"),
    ("&lt;password&gt;{}&lt;/password&gt;", "swordfish"),
    ("password: |\n  {}\nport: 1", "swordfish"),
    ("Cookie: {}", TOKEN),
    ("| Password | {} |", "Qp7!zzle"),
    ("| password | user |\n| {} | ada |", "swordfish"),
    ("| site | user | password |\n| ada | {} |", "Qp7!zzle"),
    ("| service | API key |\n|---|---|\n| maps | {} |", "qwxzvbnmlkjhgfdsa"),
    ("| service | token |\n|---|---|\n| maps | {} |", TOKEN),
    ("| name | SSN |\n|---|---|\n| Ada | {} |", "078051120"),
    ("| card | PIN |\n|---|---|\n| fuel | {} |", "4821"),
    ("+------+------+\n| user | pwd  |\n+------+------+\n| ada  | {} |\n+------+------+", "swordfish"),
    ("url,username,password\nhttps://a.example,ada,{}\n", "swordfish"),
    ('name,password,note\n"Lovelace, Ada","{}",new', "sword,fish"),
    ("Benutzer;Passwort\r\nada;{}\r\n", "swordfish"),
    ("user\tpass\nada\t{}", "Qp7!zzle"),
    ("user, password\nada, {}", "Qp7!zzle"),
    ("host,db1\npassword,{}\nport,5432", "swordfish"),
    ("USER     PASSWORD\nada      {}", "swordfish"),
    ("Logins\nUser Password\nada {}", "Qp7!zzle"),
    ("<password>{}</password>", "swordfish"),
    ('<wsse:Password Type="text">{}</wsse:Password>', "swordfish"),
    ("<dbPassword>\n  {}\n</dbPassword>", "swordfish"),
    ("<password><![CDATA[{}]]></password>", "sword&fish"),
    ("<client_secret>{}</client_secret>", TOKEN),
    ('<add key="SmtpPassword" value="{}" />', "swordfish"),
    ('<property name="connection.password">{}</property>', "swordfish"),
    ("<key>Password</key>\n<string>{}</string>", "swordfish"),
    ("- name: DB_PASSWORD\n  value: {}\n- name: PORT", "swordfish"),
    ('{{"name": "apiKey", "value": "{}"}}', TOKEN),
    ("Set `password`: `{}` there", "swordfish"),
    ("the `api_key` is `{}`", TOKEN),
    ("use password `{}` for now", "Qp7!zzle"),
    ("`DB_PASSWORD` = `{}`", "swordfish"),
    ("- **Admin password (staging):** {}", "swordfish"),
    ("password: {} # change me", "Qp7!zzle"),
    ("Password - {}", "Qp7!zzle"),
    ("## Password\n\n{}\n\nAsk Ada.", "Qp7!zzle"),
    ("Kennwort：{}", "swordfish"),
    ("log in with pass: {} today", "Qp7!zzle"),
    ("user: ada / pass: {}", "swordfish"),
    ("tool --password {} --host db", "swordfish"),
    ("Cookie: sid={}\nAccept: */*", "abc; theme=dark"),
    ("Set-Cookie: sid={}; Path=/; HttpOnly", "abcdef"),
    ("curl -H 'Cookie: sid={}' https://a.example", TOKEN),
    ("Authorization: {}", TOKEN),
    ("Proxy-Authorization: Negotiate {}", "YIIB9wYGKwYBBQUC=="),
    ('Authorization: Digest username="ada", response="{}"', "6629fae49393a05397450978507c4ef1"),
    ("> X-Api-Key: {}", "qwxzvbnmlkjhgfdsa"),
    ("Subject: hello\nX-Mailbox-Password: {}\nTo: ada", "swordfish"),
]
ORDINARY = [
    "| task | owner |\n|---|---|\n| Reset password | Adelaide |\n| Password policy | Bo |",
    "| name | type | about |\n|---|---|---|\n| `password` | string | The user's password |",
    "| site | password |\n|---|---|\n| a | in the vault |\n| b | 1Password |\n| c | ${PASSWORD} |\n| d | - |",
    "| token | meaning |\n|---|---|\n| LEFT_PAREN | opens |\n| identifier | a name |",
    "| test | pass | fail |\n|---|---|---|\n| unit | 12345 | 0 |",
    "| key | summary |\n|---|---|\n| PROJ-1234 | Login |",
    "| user | password |\n|---|---|\n\nAfter that | we left",
    "We need a user, password, and host\nbefore Friday, otherwise, nothing",
    "connect(\n  user,\n  password,\n  hostname,\n)",
    "--- PASS: TestLogin2 (0.01s)\npass: 12345, fail: 0",
    "<password>${env.PASSWORD}</password> <token>identifier</token>",
    "Password: must be twelve characters\nSecret: nobody reads the minutes",
    "Authorization: required for all routes. Cookie: chocolate chip",
    "## Password\n\nRequired",
    "Pass --password to the tool, or --password prompts for one.",
    '"type": [\n "VerifiableCredential",\n "GS1PrefixLicenceCredential"\n]',
]


@pytest.mark.parametrize(("frame", "secret"), LAYOUTS)
def test_a_secret_is_known_by_the_label_that_its_layout_gives_it(frame, secret):
    masked = mask(frame.format(secret))
    assert masked in [
        frame.format(f"[masked {kind}]") for kind in ("password", "credential", "government id")
    ]
    assert mask(masked) == masked


@pytest.mark.parametrize("text", ORDINARY)
def test_talk_about_secrets_is_left_alone(text):
    assert mask(text) == text

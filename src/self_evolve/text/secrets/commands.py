"""Finds the secrets that a command takes without naming them: after a short flag, by their order, or on its input."""

import re
from collections.abc import Iterator
from functools import cache

from self_evolve.text.secrets.values import Look, Span, look_of, value_at

_WORD = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[^\s"'`|;&]{1,200}+)"""
_SPACE = r"(?: {1,8}+(?:\\\r?\n[ \t]{0,16}+)?)"
_OTHERS = rf"(?:{_SPACE}(?:{_WORD}){{1,3}}+){{0,24}}?{_SPACE}"
_OPERAND = rf" (?!-){_WORD}"
_FLAGS = r"(?: --?[\w-]{1,24}+)*"

# The programs, and what stands between one and its secret. There even a plain word is a password.
_ARGUMENTS = (
    (
        "mysql mysqldump mysqladmin mysqlimport mysqlsh mysqlcheck mariadb mariadb-dump 7z 7za 7zz rar unrar",
        rf"{_OTHERS}-p(?! )",
    ),
    ("sshpass", " -p ?"),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell", rf"{_OTHERS}-p "),
    ("docker podman buildah skopeo nerdctl oras helm az oc cf", rf"(?: registry| acr)? login{_OTHERS}-p[ =]?"),
    ("sqlcmd bcp osql isql tsql mssql-cli mosquitto_pub mosquitto_sub ipmitool zip unzip", rf"{_OTHERS}-P ?"),
    ("redis-cli valkey-cli redis-benchmark keydb-cli", rf"{_OTHERS}(?:-a|AUTH|auth) "),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", rf"{_OTHERS}-w ?"),
    ("ldappasswd slappasswd", rf"{_OTHERS}-s "),
    ("security", rf" add-\w{{1,10}}-password{_OTHERS}-w "),
    ("security", rf" (?:(?:unlock|create)-keychain{_OTHERS}-p|import{_OTHERS}-P|set-key-partition-list{_OTHERS}-k) "),
    ("ssh-keygen", rf"{_OTHERS}-N "),
    ("ssh-keygen", rf"{_OTHERS}-P "),
    ("openssl", rf"{_OTHERS}-[kK] "),
    ("openssl", rf" passwd{_FLAGS} (?!-)"),
    ("plink pscp putty", rf"{_OTHERS}-pw "),
    ("snmpwalk snmpget", rf"{_OTHERS}-[cAX] (?!public)"),
    ("signtool xfreerdp cmdkey schtasks", rf"{_OTHERS}/(?:p|pass|rp|RP)[ :]"),
    (
        "curl http https xh wget etcdctl",
        rf"{_OTHERS}(?:-[a-zA-Z]{{0,4}}[uUa] ?|--(?:proxy-)?user[ =]|--auth[ =])[\"']?[^\s:\"']{{0,128}}+:(?!//)",
    ),
    ("lftp", rf"{_OTHERS}-u [\w.@-]{{1,64}}+,"),
    ("smbclient rpcclient smbmap", rf"{_OTHERS}(?:-U ?|--user[ =])[\"']?[^\s%]{{1,64}}+%"),
    ("sqlplus expdp impdp rman sqlldr", rf"{_FLAGS} \w{{1,64}}+/"),
    ("htpasswd", rf"(?: -\w{{1,6}})* -(?=\w{{0,5}}n)\w{{0,5}}b\w{{0,5}}{_FLAGS}{_OPERAND} "),
    ("htpasswd", rf"(?: -\w{{1,6}})* -(?!\w{{0,5}}n)\w{{0,5}}b\w{{0,5}}{_FLAGS}(?:{_OPERAND}){{2}} "),
    ("rabbitmqctl", rf" (?:add_user|change_password|authenticate_user){_OPERAND} "),
    ("mysqladmin", rf"{_OTHERS}password "),
    ("wpa_passphrase", rf"{_OPERAND} "),
    ("nmcli", rf"{_OTHERS}(?:password|wifi-sec\.psk) "),
    ("mc", rf" (?:alias set|config host add)(?:{_OPERAND}){{3}} "),
    ("convertto-securestring", r"(?i:(?: -AsPlainText| -Force| -String)*) (?=[\"'])"),
    ("gh", rf" secret set{_OTHERS}(?:-b ?|--body[ =])"),
    ("ansible-vault", rf" encrypt_string(?: --[\w-]{{1,24}}+{_OPERAND})* (?=[\"'])"),
)
# The same, where a plain word is more likely to be something else.
_LIKELY_ARGUMENTS = (
    ("net", rf" user{_OPERAND} "),
    ("net", rf" use{_OTHERS}/user:{_WORD} "),
    ("vault bao", rf" (?:login|operator unseal|unwrap){_FLAGS} "),
    ("bw", rf" (?:unlock|login{_OPERAND}) "),
    ("useradd usermod", rf"{_OTHERS}-p "),
    ("dotnet", rf" nuget push{_OTHERS}-k "),
    ("nuget", r" (?i:setapikey) "),
    ("cargo snyk", r" (?:login|auth) "),
    ("pulumi", rf" config set(?=[^\n]{{0,200}} --secret){_FLAGS}{_OPERAND} "),
    ("poetry", rf" config (?:http-basic\.\S{{1,40}}{_OPERAND}|pypi-token\.\S{{1,40}}) "),
    ("composer", rf" config{_FLAGS} (?:http-basic\.\S{{1,64}}{_OPERAND}|\w{{1,12}}-(?:oauth|token)\.\S{{1,64}}) "),
    ("codecov", rf"{_OTHERS}-t "),
)
_TOOL = re.compile(r"[a-z0-9][a-z0-9_-]*+")
_SHORT_FLAG = re.compile(r" (?:-[pPw]|/[pP]:?)[ =]?(?=\S)")
_COMMAND_END = re.compile(r"[\n|;`]|&&")
_LOGS_IN = re.compile(r"(?i) (?:-u|--?user(?:name)?|/u|(?:log|sign)-?in)\b")
_RUNS_A_CONTAINER = re.compile(r"\b(?:run|compose|ssh|mkdir|journalctl|ps|rsync|git|cargo)\b")
_USER_FLAG = re.compile(r" (?:-u ?|--(?:user|auth|creds|credentials|basic-auth)[ =])[\"']?[\w.@-]{1,64}+:(?!//)")
_STORES_A_SECRET = re.compile(
    r"(?:secrets?[ :](?:set|put|add|create|new)|(?:set|put|create|add)[ -]secret|kv put|vault write)\b"
    r"([^\n|;&`]{1,400})"
)
_STORED_VALUE = re.compile(
    r"(?:--from-literal[= ][\"']?| )\w[\w.:-]{0,64}+="
    r"| (?:--(?:value|data|body|text|plaintext|string-value)|-[vb])[ =]"
)
_NAME_THEN_VALUE = re.compile(rf"{_FLAGS}{_OPERAND} (?!-|[\w.:-]{{1,64}}=\S)")
_PRINTS = re.compile(
    rf"(?:echo|printf|yes|write-output)(?: -[ne]{{1,2}})?(?: [\"']?%s(?:\\n)?[\"']?)? (?P<value>{_WORD}(?:&{_WORD})?)"
    r" ?(?P<reader>[|>][^\n;&`]{1,200})"
)
_HERE_TEXT = re.compile(r"<<(?:< ?|-? ?[\"']?\w{1,16}[\"']?\r?\n)")
_READS_A_SECRET = re.compile(
    r"pass(?:w|phrase)|secret|token|api[_-]?key|\.key\b|login\b|sudo (?:-\w+ )*-\w?s\b"
    r"|kinit|cryptsetup|credential|\bauth\b"
    r"|env add|keyring|pass insert|vault|sign-?in|_key\b"
)
_ONLY_FILTERS = re.compile(r"\| ?(?:grep|rg|sed|awk|jq|wc|head|tail|cut|tr)\b")
_BEFORE_ITS_PASSWORD = re.compile(r"[\w.-]{1,64}+:(?!//)")


def find(text: str, lower: str) -> Iterator[Span]:
    yield from _by_program(text, lower)
    yield from _beside_a_user(text)
    if "secret" in lower or "vault" in lower:
        yield from _stored(text, lower)
    if "|" in text or ">" in text or "<<" in text:
        yield from _on_input(text, lower)


def _by_program(text: str, lower: str) -> Iterator[Span]:
    arguments = _by_name()
    if arguments.keys().isdisjoint(_TOOL.findall(lower)):
        return
    for program in _TOOL.finditer(lower):
        for pattern, least in arguments.get(program[0], ()):
            lead = _compiled(rf"(?:\.exe)?{pattern}").match(text, program.end())
            if lead and (value := value_at(text, lead.end(), least)):
                yield value.span


def _beside_a_user(text: str) -> Iterator[Span]:
    """Yields the password of any program that is also told a user or to log in."""
    for flag in _SHORT_FLAG.finditer(text):
        before = _COMMAND_END.split(text[max(0, flag.start() - 160) : flag.start()])[-1]
        if _LOGS_IN.search(before + _COMMAND_END.split(text[flag.start() : flag.end() + 80])[0]):
            is_apart = flag[0][-1] in " =:"
            least = Look.NUMBERED if is_apart and not _RUNS_A_CONTAINER.search(before) else Look.MIXED
            if (value := value_at(text, flag.end(), least)) and not value.text.endswith(("/tcp", "/udp")):
                yield value.span
    for flag in _USER_FLAG.finditer(text):
        if value := value_at(text, flag.end(), Look.NUMBERED):
            yield value.span


def _stored(text: str, lower: str) -> Iterator[Span]:
    """Yields the values of a command that stores secrets, whatever their names are."""
    for command in _STORES_A_SECRET.finditer(lower):
        values = [value_at(text, lead.end(), Look.NUMBERED) for lead in _STORED_VALUE.finditer(text, *command.span(1))]
        if lead := _NAME_THEN_VALUE.match(text, command.start(1)):
            values.append(value_at(text, lead.end(), Look.MIXED))
        yield from (value.span for value in values if value)


def _on_input(text: str, lower: str) -> Iterator[Span]:
    """Yields what is piped or redirected to a command or file whose name shows that it takes a secret."""
    for printed in _PRINTS.finditer(lower):
        reader = printed["reader"]
        if _READS_A_SECRET.search(reader) and not _ONLY_FILTERS.match(reader):
            yield from _input_at(
                text, printed.start("value"), reader, Look.WORDS if reader[0] == "|" else Look.NUMBERED
            )
        elif re.match(r"\| ?base64(?! -)", reader):
            yield from _input_at(text, printed.start("value"), reader, Look.MIXED)
    for sign in _HERE_TEXT.finditer(text):
        reader = lower[max(0, sign.start() - 200) : sign.start()].rpartition("\n")[2]
        if _READS_A_SECRET.search(reader):
            yield from _input_at(text, sign.end(), reader, Look.WORDS if sign[0].startswith("<<<") else Look.MIXED)


def _input_at(text: str, start: int, reader: str, least: Look) -> Iterator[Span]:
    value = value_at(text, start, least)
    if not value or "[secret]" in value.text or (" " in value.text and "pass" not in reader):
        return
    user = _BEFORE_ITS_PASSWORD.match(value.text) if "chpasswd" in reader else None
    if not user:
        yield value.span
    elif look_of(value.text[user.end() :]) > Look.STAND_IN:
        yield value.span[0] + user.end(), value.span[1]


@cache
def _by_name() -> dict[str, list[tuple[str, Look]]]:
    arguments: dict[str, list[tuple[str, Look]]] = {}
    for rows, least in ((_ARGUMENTS, Look.WORDS), (_LIKELY_ARGUMENTS, Look.NUMBERED)):
        for programs, pattern in rows:
            for program in programs.split():
                arguments.setdefault(program, []).append((pattern, least))
    return arguments


_compiled = cache(re.compile)

"""Takes secrets and e-mail addresses out of text before it is stored, logged or sent to a model.

A secret is known by its shape (a provider's key, a key block) or by its place (after `password=`, in a header).
Entropy alone never counts, because commit hashes and ids look just as random. Every pattern starts at a fixed word or
at the start of a run and never gives back what it has consumed, so the work grows in step with the text.
"""

import re
from collections.abc import Callable
from functools import cache

SECRET = "[secret]"
EMAIL = "[email]"

# Tool output often arrives JSON- or URL-encoded, where a key follows "\n" or "%3D" with no break.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3[Dd])|(?<=%20))"
_LONG_RUN = re.compile(r"[A-Za-z0-9_\-.:/+=%\\]{18,}")
_KEY_LIKE = re.compile(r"[A-Za-z0-9_\-]{18}|xox|hooks\.slack|AccountKey=")
_SHAPES_DETECT_SECRETS_LACKS = (
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}",
    r"sk-(?=[\w-]{0,40}[A-Za-z0-9]{16})[\w-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}",
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{22,}",
    r"xox[a-z](?:\.xox[a-z])?-\d[\w-]{8,}",
    r"xapp-\d-[\w-]{10,}",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w.-]{20,}",
    r"GOCSPX-[\w-]{20,}",
    r"(?:hf|npm|gsk|r8|whsec|sbp|ntn|lin_api|do[opr]_v1|shp(?:at|ss|ca|pa)|nfp|figd)_[A-Za-z0-9]{24,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{32,}",
    r"(?:dckr_pat_|sntry[su]_|lsv2_(?:pt|sk)_|glsa_|nvapi-|tskey-|PMAK-|hv[sb]\.)(?=[\w-]{0,24}\d)[\w-]{24,}",
    r"(?:ATATT3|AKCp)[\w=-]{40,}",
    r"dapi[0-9a-f]{32}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"(?<![_-])eyJ[\w=-]{8,}+\.[\w=-]{2,}+(?:\.[\w=-]++){0,3}",
    r"https://(?:discord(?:app)?\.com/api/webhooks/\d+|hooks\.slack\.com/(?:workflows|triggers))/[\w/-]{16,}",
)

_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-{3,5}"
# A pasted key is often cut short, so without an end line the block runs for as long as its lines look encoded.
_KEY_BLOCK = re.compile(
    rf"-{{3,5}} ?BEGIN {_KEY_LABEL}"
    rf"(?:(?:[^-]|-(?!--))*+-{{3,5}} ?END {_KEY_LABEL}"
    r"|(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version): [^\n\\]{1,80}))++)"
)

_VALUE = (
    r"""(?:(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){1,4096}+)(?P=quote)"""
    r"""|(?:\\?["'])?(?P<bare>(?:[^\s"'`\\&;,]|[&;,](?![\w.-]{1,40}[=:])(?=[^\s"'`\\&;,]))++))"""
)
_SECRET_WORD = (
    r"pass(?:word|wd|phrase|code)?|pwd|secret|token|credentials?|auth|_sig|(?<=[?&])(?:sig|key)|signature"
    r"|(?:api|access|secret|private|signing|encryption|master|auth|license|account|subscription)[ _-]?key|(?-i:_KEY)"
)
_ASSIGNMENT = re.compile(
    rf"(?P<name>{_SECRET_WORD})(?P<suffix>(?:[_-][a-z0-9]{{1,12}}){{0,2}})(?:\\?[\"'`]\]?|\*\*)?"
    r"(?P<sign>[ \t]{0,40}+(?::=|=>|=(?!=)|:(?: ?(?:str|string) ?=|\*\*)?(?!:))[ \t]{0,40}+| (?:is|was):? )",
    re.IGNORECASE,
)
_FLAG = re.compile(
    r"(?:--(?!no-)(?:[a-z]{1,12}-){0,3}(?:password|passwd|passphrase|pass|secret|token|api-?key|(?:access|secret)-key)"
    r"|(?:_authToken|aws_secret_access_key|aws_session_token))[ \t]++(?![-=:])",
)
_BEFORE_A_FLAG_IN_PROSE = ("he ", " a ", "use ", "Use ", "pass ", "Pass ", "with ")
_VALUE_AFTER = re.compile(_VALUE)
_CREDENTIAL_PLACES = tuple(
    re.compile(pattern)
    for pattern in (
        r"://[^\s:/@\"'<>\[]{0,128}+:(?!\d{1,5}[/?#,])(?P<value>[^\s\"'<>/]{1,512}|[^\s\"'<>@]{1,128}+)@(?=[\w\[$<{])",
        r"://(?P<value>[\w-]{20,256}+)@",
        r"(?i)authorization\\?[\"']?\]? ?[:=,] ?\\?[\"']?(?:basic|bearer|token|bot|api-?key|negotiate) ++"
        r"(?![a-z]{1,14}(?-i:(?<=[a-z]{3}))(?![\w~+/=-]))(?P<value>[\w.~+/=:|-]{6,}+)",
        r"(?i)authorization\\?[\"']?\]? ?[:=] ?\\?[\"']?(?=[\w.~+/=-]{0,40}\d)(?P<value>[\w.~+/=-]{16,}+)",
        r"[Bb]earer ++(?=[\w.~+/=-]{0,40}\d)(?P<value>[\w.~+/=|-]{12,}+)",
        r"(?i)cookie\\?[\"']?: ?\\?[\"']?(?P<value>[\w.-]{1,64}+=[^\s;\"'\\]++(?:; ?[\w.-]{1,64}+=[^\s;\"'\\]++)*+)",
        r"curl [^\n|;]{0,300}?(?<= )(?:-u ?|--user[ =])[\"']?[^\s:\"']{1,128}+:(?P<value>[^\s\"'`]++)",
        r"(?:mysql\w{0,8}|mariadb) [^\n|;]{0,200}?(?<= )-p[\"']?(?P<value>[^\s\"'`]++)",
        r"(?:sshpass|(?:docker|podman|az) login|mongosh) [^\n|;]{0,200}?(?<= )"
        r"(?<!ssh )-p ?[\"']?(?!\d{1,5}\s)(?P<value>[^\s\"'`]++)",
        r"redis-cli [^\n|;]{0,200}?(?<= )-a [\"']?(?P<value>[^\s\"'`]++)",
        r"machine \S{1,128}+\s++login \S{1,128}+\s++password (?P<value>\S++)",
        r"(?i:with|using|for) (?i:password|passphrase|token) [\"']?(?=[^\s\"']{0,64}\d)(?=[^\s\"']{0,64}[A-Za-z])"
        r"(?P<value>[^\s\"']{6,}+)",
        r"/T[A-Z0-9]{8,12}/B[A-Z0-9]{8,12}/(?P<value>\w{20,}+)",
        r"(?i)<(?:password|secret|token|api_?key)>(?P<value>[^<\s]++)</",
    )
)
_PLAIN_KEY = re.compile(
    r"(?i)(?:[?&](?:[\w-]{0,20}(?:key|token)|code)=|--key[ =][\"']?(?=[\w-]{16})(?=[\w-]*\d))(?P<value>[^\s&#\"']++)"
)

_STAND_IN = re.compile(
    r"\[(?:secret|email|redacted)\]|\$[({]|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)(?!\w)|\$env:|\{|<[\w -]+>?|%\w+%|%[s(]"
    r"|(?:\*+|x{3,}|\.{3}|…|[\w-]{1,12}(?:\.{3}|…|[_-]x{3,}))\W*$|your[_ -]|(?:os|process|import\.meta)\.env",
    re.IGNORECASE,
)
_CODE = re.compile(r"[A-Za-z_][\w.]*+[(\[<]|[A-Za-z_]+(?:\.[A-Za-z_]+)+\W*$|[A-Z]+(?:_[A-Z0-9]+)+\W*$|[(\[|>]")
_PATH_OR_URL = re.compile(r"(?:~|\.{1,2})/|/(?:[a-z_.][a-z0-9_.-]*)(?:/|$)|/Users/|[A-Za-z]:\\|[a-z]+://")
_ORDINARY_VALUES = re.compile(
    r"(?:true|false|none|null|nil|undefined|yes|no|on|off|str|string|bool|boolean|int|number|bytes|any|text|required"
    r"|optional|missing|empty|invalid|incorrect|wrong|expired|unset|hidden|redacted|include|omit|same-origin|inherit"
    r"|read|write|await|new)\W*$",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"(?:[a-z]+_)*(?:password|token|secret|key)s?|[a-z]+(?:Password|Token|Secret|Key)")
_DESCRIBES_A_SECRET = re.compile(
    r"[_-](?:file|path|dir|name|id|url|uri|type|hash|sha|arn|env|var|endpoint|header|ref)\b", re.IGNORECASE
)
_LETTERS_AND_DIGITS = re.compile(r"(?=.*?[A-Za-z])(?=.*?\d)")
_MIXED_CASE_RUN = re.compile(r"(?:[A-Z]{2}[a-z]{1,3}.*?){2}")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n#]|\Z)")

_ADDRESS = re.compile(r"(?<![\w.+%-])(?P<user>[\w.+%-]++)@(?P<domain>[^\W_][\w-]*+(?:\.[^\W_][\w-]*+)++)")
_NOT_A_MAIL_DOMAIN = re.compile(
    r"^v?\d+\.(?:\d|x\b)|\.(?:png|jpe?g|gif|svg|webp|[cm]?js|tsx?|json|css|patch|tgz|service|timer|socket|[\w-]|\d.*)$"
)
_REMOTE_LOGIN = re.compile(r"(?:\bssh (?:-\w (?:\S+ )?)*|ssh://)$")


def scrub(text: str) -> str:
    """Replaces each secret and e-mail address with a placeholder. Scrubbing again changes nothing."""
    # A placeholder can complete the context of its neighbour, so repeat until nothing is left to find.
    while (scrubbed := _without_addresses(_without_secrets(text))) != text:
        text = scrubbed
    return text


def has_secret(text: str) -> bool:
    """Whether the text holds a secret. An e-mail address is private, but is not one."""
    return _without_secrets(text) != text


def holds_key(address: str) -> bool:
    """Whether a model's URL or command holds a secret. There, unlike in prose, a plain `key` names one."""
    return has_secret(address) or _PLAIN_KEY.sub(_without_credential, address) != address


def without_key(address: str) -> str:
    return scrub(_PLAIN_KEY.sub(_without_credential, address))


def _without_secrets(text: str) -> str:
    text = _KEY_BLOCK.sub(SECRET, text)
    text = _LONG_RUN.sub(_without_provider_keys, text)
    for place in _CREDENTIAL_PLACES:
        text = place.sub(_without_credential, text)
    text = _without_values(text, _ASSIGNMENT, _is_assigned_secret)
    return _without_values(text, _FLAG, _is_secret_argument)


def _without_provider_keys(run: re.Match[str]) -> str:
    return _provider_keys().sub(SECRET, run[0]) if _KEY_LIKE.search(run[0]) else run[0]


@cache
def _provider_keys() -> re.Pattern[str]:
    """Builds one pattern for all providers' keys. The detectors' `verify` is never used: it sends the secret out."""
    from detect_secrets.plugins import (
        aws,
        azure_storage_key,
        discord,
        github_token,
        gitlab_token,
        mailchimp,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        telegram_token,
        twilio,
    )

    # The detectors left out backtrack quadratically (JWT, OpenAI, npm, basic auth) or match words (Artifactory).
    rules = (
        aws.AWSKeyDetector.denylist[0],
        *azure_storage_key.AzureStorageKeyDetector.denylist,
        *discord.DiscordBotTokenDetector.denylist,
        *github_token.GitHubTokenDetector.denylist,
        *gitlab_token.GitLabTokenDetector.denylist,
        *mailchimp.MailchimpDetector.denylist,
        *pypi_token.PypiTokenDetector.denylist,
        *sendgrid.SendGridDetector.denylist,
        *slack.SlackDetector.denylist,
        *square_oauth.SquareOAuthDetector.denylist,
        *stripe.StripeDetector.denylist,
        *twilio.TwilioKeyDetector.denylist,
    )
    shapes = "|".join([*_SHAPES_DETECT_SECRETS_LACKS, *(rule.pattern for rule in rules)])
    bot_token = telegram_token.TelegramBotTokenDetector.denylist[0].pattern
    return re.compile(rf"(?:{_START}(?:{shapes})|(?:{_START}|(?<=/bot))(?=\d{{8,10}}:AA){bot_token})[\w-]*+")


def _without_credential(found: re.Match[str]) -> str:
    if _STAND_IN.match(found["value"]):
        return found[0]
    return found.string[found.start() : found.start("value")] + SECRET + found.string[found.end("value") : found.end()]


def _without_values(
    text: str, names: re.Pattern[str], is_secret: Callable[[re.Match[str], re.Match[str]], bool]
) -> str:
    pieces = []
    copied = 0
    for name in names.finditer(text):
        # Judge by a bounded look, so that a long run of names is not read again for each of them.
        glimpse = _VALUE_AFTER.match(text, name.end(), name.end() + 256) if name.start() >= copied else None
        if glimpse and is_secret(name, glimpse):
            value = _VALUE_AFTER.match(text, name.end()) or glimpse
            start, end = value.span("quoted" if value["quoted"] else "bare")
            if value["bare"]:
                end = start + len(value["bare"].rstrip(".)]}>"))
            pieces += [text[copied:start], SECRET]
            copied = end
    return "".join(pieces) + text[copied:]


def _is_assigned_secret(name: re.Match[str], found: re.Match[str]) -> bool:
    value = _literal(found)
    if not value or _DESCRIBES_A_SECRET.search(name["suffix"]):
        return False
    word, sign = name["name"].lower(), name["sign"]
    in_environment = name["name"].isupper() and sign == "="
    if found["bare"] and not in_environment and _VARIABLE.fullmatch(value):
        return False
    is_password = word.startswith(("passw", "passphrase", "passcode")) or word == "pwd"
    if word == "pass":
        if name[0].startswith("PASS:") and not name.string.endswith("_", 0, name.start()):
            return False  # a test runner's verdict
        is_password = name["name"].isupper() and name.string.endswith("_", 0, name.start())
    if name["suffix"] or word in {"auth", "key", "_key", "sig", "_sig", "signature"}:
        return _looks_generated(value, 16) and "::" not in value
    if sign.strip(" :") in {"is", "was"}:
        return _looks_generated(value, 6 if is_password else 12) or (is_password and bool(found["quoted"]))
    if not is_password:
        is_one_word = len(value) >= 8 and " " not in value and not value.isdigit()
        return _looks_generated(value, 6) or (is_one_word and (in_environment or bool(found["quoted"])))
    ends_the_line = sign.startswith(":") and bool(_LINE_END.match(name.string, found.end()))
    return bool(found["quoted"]) or sign == "=" or ends_the_line or not value.replace("_", "").isalpha()


def _is_secret_argument(flag: re.Match[str], found: re.Match[str]) -> bool:
    value = _literal(found)
    # "the --password flag" is prose, and a command names its program before its flags.
    in_prose = flag.start() == 0 or flag.string.endswith(_BEFORE_A_FLAG_IN_PROSE, 0, flag.start())
    is_one_word = len(value) >= 6 and not value.isupper() and not in_prose and "pass" in flag[0]
    return bool(value) and (bool(found["quoted"]) or _looks_generated(value, 5) or is_one_word)


def _literal(found: re.Match[str]) -> str:
    """Returns the value, or "" where it only stands for one: a variable, an expression, a path or a type."""
    value: str = found["quoted"] or found["bare"].rstrip(".)]}>")
    if len(value) < 3 or value[0].isspace() or _STAND_IN.match(found["quoted"] or found["bare"]):
        return ""
    if _ORDINARY_VALUES.match(value) or _PATH_OR_URL.match(value) or (found["bare"] and _CODE.match(value)):
        return ""
    return value


def _looks_generated(value: str, shortest: int) -> bool:
    if len(value) < shortest or " " in value:
        return False
    is_unbroken = len(value) >= 20 and value.isalnum() and (value.islower() or value.isupper() or value.isdigit())
    return is_unbroken or bool(_LETTERS_AND_DIGITS.match(value) or (len(value) >= 16 and _MIXED_CASE_RUN.search(value)))


def _without_addresses(text: str) -> str:
    return _ADDRESS.sub(_without_address, text) if "@" in text else text


def _without_address(found: re.Match[str]) -> str:
    text, start = found.string, found.start()
    is_remote = (
        found["user"] == "git"
        or text.startswith((":/", ":~"), found.end())
        or _REMOTE_LOGIN.search(text, max(0, start - 80), start)
    )
    return found[0] if is_remote or _NOT_A_MAIL_DOMAIN.search(found["domain"][-253:]) else EMAIL

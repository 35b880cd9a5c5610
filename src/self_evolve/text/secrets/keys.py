"""Finds the secrets that are known by their look: a provider's key, a key block, a password's hash, a random run.

Hex alone never counts, because commit hashes and ids look just as random.
"""

import re
from collections.abc import Iterator
from functools import cache

from self_evolve.text.secrets.values import Look, Span, is_placeholder, is_random, look_of

# Tool output often arrives JSON- or URL-encoded, where a key follows "\n" or "%3D" with no break.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3[Dd])|(?<=%20))"
_LONG_RUN = re.compile(r"[A-Za-z0-9_\-.:/+=%\\~]{18,}")
_KEY_LIKE = re.compile(r"[A-Za-z0-9_\-]{18}|xox|hooks\.slack|AccountKey=|Q~")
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
    r"(?:sb_secret_|ops_eyJ|pscale_(?:pw|tkn|oauth)_|dp\.(?:pt|st|ct|sa)\.|fm2_|fo1_|AVNS_)[\w.+/=-]{8,}",
    r"(?:pul-|rubygems_|NR(?:AK|II|AA)-|key-|CFPAT-|xkeysib-|xsmtpsib-|pnu_|bkua_|rnd_|tvly-|ddp_)(?=[\w-]{0,24}\d)[A-Za-z0-9]{24,}",
    r"(?:EAA[A-Z]|glc_|ATBB|ABSK|1//0|LS0tLS1CRUdJTi[A-Za-z0-9]{0,16}(?:UFJJVkFURS|BSSVZBVEU|QUklWQVRF))[\w+/=-]{28,}",
    r"LTAI[A-Za-z0-9]{12,}",
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",
    r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}",
    r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"(?<![_-])eyJ[\w=-]{8,}+\.[\w=-]{2,}+(?:\.[\w=-]++){0,3}",
    r"https://(?:discord(?:app)?\.com/api/webhooks/\d+|hooks\.slack\.com/(?:workflows|triggers))/[\w/-]{16,}",
)

# No ordinary name starts like these, so a value counts even if it is shorter than the provider makes them.
_SHORT_KEY = re.compile(
    r"(?:sb_secret_|sk-(?:ant|proj|svcacct)-(?:[a-z]{3,5}\d\d-)?+|sk_(?:live|test)_|rk_(?:live|test)_|gh[pousr]_"
    r"|github_pat_|glpat-|xox[abps]-|whsec_|GOCSPX-|dckr_pat_|shp(?:at|ss)_|lin_api_|pscale_(?:pw|tkn)_|AVNS_)"
    r"(?P<value>[A-Za-z0-9][\w-]{5,40}+)(?![\w(-]|\.[a-z.])"
)

_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-{3,5}"
# A pasted key is often cut short, so without an end line the block runs for as long as its lines look encoded.
_KEY_BLOCK = re.compile(
    rf"-{{3,5}} ?BEGIN {_KEY_LABEL}"
    rf"(?:(?:[^-]|-(?!--))*+-{{3,5}} ?END {_KEY_LABEL}"
    r"|(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version): [^\n\\]{1,80}))++)"
)

_PASSWORD_HASH = re.compile(r"\$(?:2[abxy]|[156y]|apr1|argon2(?:id?|d)|scrypt|pbkdf2[\w-]{0,8})\$[\w$./+=,-]{20,}+")

# Most providers put a prefix that says "secret" before a random run, so one that no rule lists is still known.
_PREFIXED = re.compile(
    rf"{_START}(?<![_/-])(?:[a-z0-9]{{1,12}}[_-]){{0,2}}"
    r"(?:[a-z]{0,3}sk|secret|sec|key|apikey|api|token|tok|pat|live|priv|private|auth)"
    r"(?:[_-][a-z0-9]{1,8}){0,2}[_.-](?P<random>[A-Za-z0-9][\w-]{19,}+)(?!\.[a-z]|/)"
)
_PUBLIC_PREFIXES = ("pk_", "pk-", "pub", "task", "disk", "ask", "mask")
_ALONE = re.compile(
    r"(?:[A-Za-z][\w.-]{0,40}[=:])?(?P<run>(?:[a-z]{2,10}[_-]){0,2}(?P<random>[\w+/-]{32,512}={0,2}))\.?"
)
_SAYS_IT_IS_PUBLIC = re.compile(
    r"(?:ids?|hash|sha\d*|sum|digest|integrity|nonce|etag|cursor|address|wallet|pub|public|publishable|fingerprint|cid"
    r"|ssh-\w+|nistp\d+|base64|h1|commit|doc|document|sheet|folder|file|page|next|site)(?![a-z])[^\n]{0,24}\Z"
)
_PUBLIC_START = re.compile(
    r"Qm|AAAA|iVBOR|MII|R0lG|/|sha\d|pk[_-]|(?:toolu|call|msg|req|resp|chatcmpl|cs|run|thread)[_-]"
)


def find(text: str, lower: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from (block.span() for block in _KEY_BLOCK.finditer(text))
    if "$" in text:
        yield from (found.span() for found in _PASSWORD_HASH.finditer(text))
    yield from (key.span() for key in _SHORT_KEY.finditer(text) if _is_short_key(key))
    for run in _LONG_RUN.finditer(text):
        if not _KEY_LIKE.search(run[0]):
            continue
        known = [key.span() for key in _provider_keys().finditer(text, *run.span())]
        yield from known
        if not known:
            yield from _unlisted_keys(run, lower)


def _is_short_key(key: re.Match[str]) -> bool:
    value, start = key["value"], key.start()
    if key.string[start - 1 : start].isalnum() or is_placeholder(value):
        return False
    return value.isdigit() or look_of(value) >= Look.NUMBERED or ("secret" in key[0] and value.isalpha())


def _unlisted_keys(run: re.Match[str], lower: str) -> Iterator[Span]:
    text = run.string
    for key in _PREFIXED.finditer(text, *run.span()):
        if is_random(key["random"]) and not key[0].startswith(_PUBLIC_PREFIXES):
            yield key.span()
    alone = _ALONE.fullmatch(text, *run.span())
    if alone and _is_generated(alone["random"]) and not _PUBLIC_START.match(alone["run"]):
        start = alone.start("run")
        if not _SAYS_IT_IS_PUBLIC.search(lower[max(0, start - 40) : start]) and not text.endswith("?", 0, run.start()):
            yield alone.span("run")


def _is_generated(run: str) -> bool:
    """Whether it has digits, and about as many capitals as small letters, as names, paths and hex have not."""
    small, capitals = sum(map(str.islower, run)), sum(map(str.isupper, run))
    return 3 * min(small, capitals) > max(small, capitals) and any(map(str.isdigit, run)) and is_random(run)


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

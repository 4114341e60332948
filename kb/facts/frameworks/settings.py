"""Environment variables in every language, and the usual ways to keep and read a configuration."""

import re
from collections.abc import Iterator

from ..reading.code import Code
from ..records import Fact, SettingUse
from ..rules.framework import Framework
from ..rules.settings import KEY, CalledSettings, Settings

_NAME = r"([A-Za-z_]\w*)"
_UPPER = r"([A-Z][A-Z0-9_]+)\b"
_NOT_REQUEST = r"(?!HTTP_(?!PROXY)|REQUEST_METHOD|PATH_INFO|SCRIPT_NAME|REMOTE_ADDR|QUERY_STRING|CONTENT_)"
"""WSGI calls a request `environ` too."""
_PERL_KEY = r"""\{\s*['"]?([A-Za-z_][\w.-]*)['"]?\s*\}"""
_PERL_CONFIG = re.compile(
    rf"""\b(?!Config\{{)(?i:config|conf|cfg)(?:\(\))?(?:(?:->(?:get|param))?\(\s*['"]([\w.-]+)['"]\s*\)"""
    rf"|(?:\s*->\s*)?{_PERL_KEY})(?:(?:->)?{_PERL_KEY})?"
)
_PYTHON_CONFIG = re.compile(rf"(?:conf(?:ig)?|cfg)(?:\[|\.get\w*\()\s*{KEY}(?:(?:\]\[|,\s*){KEY})?")
# A value is matched too, so that no line of a long secret is taken for a name.
_DOTENV = rf"""(?m)^[ \t]*(?:export +)?{_NAME}=(?:"[^"]*"|'[^']*'|-----BEGIN[\s\S]*?-----END)?"""
_PROPERTY = r"(?m)^[ \t]*([A-Za-z][\w.\[\]-]*)[ \t]*[=:](?:.*\\\n)*.*"
_OF_TOOLS = r"setup|tox|pytest|mypy|alembic|babel|php[\w-]*|php/.*|dist|weaver|desktop|\.\w+"
_ENVIRONMENT = {
    "python": (
        ("environ", "env(", "env.", "env_"),
        rf"(?:environ(?:\.get\(|\.setdefault\(|\.pop\(|\[)|\b(?:get_?)?env\w*(?:\.\w+)?\()\s*['\"]{_NOT_REQUEST}{_UPPER}['\"]",
    ),
    "javascript typescript tsx vue svelte": ((".env",), rf"(?:process|import\.meta)\.env(?:\.{_NAME}\b(?!\()|\[{KEY})"),
    "java": (("getenv",), rf"\bgetenv\((?:\)\.get\w*\()?\s*{KEY}"),
    "csharp": (("EnvironmentVariable",), rf"GetEnvironmentVariable\(\s*{KEY}"),
    "go": (("Getenv", "LookupEnv"), rf"\b(?:Getenv|LookupEnv)\(\s*{KEY}"),
    "perl": (("$ENV{",), rf"\$ENV{_PERL_KEY}"),
    "c cpp rust": (("getenv", "env::var"), rf"\b(?:getenv|env::var(?:_os)?)\(\s*{KEY}"),
}


def perl_config(code: Code) -> Iterator[Fact]:
    """A read of `config->{mail}{from}` is one of `mail`, and of `mail.from`."""
    for line, found in code.matches(_PERL_CONFIG):
        name = found[1] or found[2]
        defines = re.match(r"\s*(\|\||//)?=(?![=~>])", code.text[found.end() : found.end() + 40]) is not None
        yield SettingUse(line, name, "config", defines and not found[3])
        if found[3]:
            yield SettingUse(line, f"{name}.{found[3]}", "config", defines)


def python_config(code: Code) -> Iterator[Fact]:
    """A read of `config["db"]["host"]` or `config.get("db", "host")` may be one of `db.host`."""
    for line, found in code.matches(_PYTHON_CONFIG):
        yield SettingUse(line, found[1], "config", certain=False)
        yield SettingUse(line, f"{found[1]}.{found[2]}", "config", certain=False)


def ini_keys(code: Code) -> Iterator[Fact]:
    section = ""
    for line, found in code.matches(r"(?m)^(?:\[([\w.: -]+)\]|([A-Za-z][\w.-]*)[ \t]*=(?:.*\\\n)*)"):
        section = found[1] or section
        if found[2]:
            yield SettingUse(line, f"{section}.{found[2]}".lstrip("."), "config", defines=True)


def php_constants(code: Code) -> Iterator[Fact]:
    """They count if a file of settings defines them."""
    for node in code.words_at(r"[A-Z][A-Z0-9]*_[A-Z0-9_]+|[A-Z]{4,}"):
        if (
            node.type == "name"
            and node.parent
            and not node.parent.type.startswith(("class_const", "const_el", "variable_n"))
        ):
            yield SettingUse(node.start_point[0] + 1, (node.text or b"").decode(), "config", certain=False)


def _in(languages: str, rule: Settings | CalledSettings, *markers: str, paths: str = "") -> Framework:
    return Framework(
        "environment variables" if rule.kind == "environment" else "configuration", languages, (rule,), markers, paths
    )


FRAMEWORKS = (
    *(
        _in(languages, Settings("environment", pattern), *markers)
        for languages, (markers, pattern) in _ENVIRONMENT.items()
    ),
    _in(
        "",
        Settings("environment", rf"(?:(?<![\w>$])(?:get)?env\(|\$_ENV\[)\s*{KEY}"),
        "env(",
        "$_ENV",
        paths=r"\.(php|inc|phtml)$",
    ),
    _in("", Settings("environment", rf"\bENV(?:\[|\.fetch[( ])\s*{KEY}"), "ENV", paths=r"\.(rb|rake|erb|ya?ml|ru)$"),
    _in(
        "",
        Settings("environment", _DOTENV, defines=True),
        paths=r"(^|/)(\.env[\w.-]*|[\w.-]+\.env|env\.(example|sample|dist))$",
    ),
    _in("", Settings("environment", rf"(?m)^ENV +{_NAME}", defines=True), paths=r"(^|/)Dockerfile[^/]*$"),
    _in("bash", Settings("environment", rf"(?m)^[ \t]*export +{_NAME}=", defines=True, certain=False), "export "),
    _in("yaml", Settings("environment", rf"(?m)^[ \t]+(?:- )?['\"]?{_UPPER}[=:]", True, False), paths=r"compose[^/]*$"),
    _in("java", CalledSettings("config", r"get(?:Required|Boolean|Int|Long|String)?Property"), "Property("),
    _in("java", CalledSettings("config", "getInitParameter"), "InitParameter("),
    _in(
        "python php perl",
        CalledSettings("config", r"get_?(?:[cC]onfig|[sS]etting)|config_item", r"set_?(?:[cC]onfig|[sS]etting)"),
        *("et_config(", "etConfig(", "et_setting(", "etSetting(", "config_item("),
    ),
    _in(
        "java",
        Settings("config", rf"(?i:conf\w*|prop\w*|settings|bundle|rb)(?:\(\))?\.get\w*\(\s*{KEY}", certain=False),
        "onf",
        "rop",
        "Bundle",
    ),
    _in(
        "",
        Settings("config", _PROPERTY, defines=True),
        paths=r"(?i)(^|/)(app|bootstrap|config|settings|jdbc|database|db)(?!\w*(?:resources|messages))[\w-]*\.properties$",
    ),
    _in("", Settings("config", _PROPERTY, defines=True, certain=False), paths=r"^(?!.*(messages|i18n)).*\.properties$"),
    _in(
        "",
        Settings("config", rf"(?m)^ {{0,8}}{_UPPER}(?= *[:=])", defines=True),
        paths=r"(^|/)(\w*settings(/\w+)?|\w*config)\.py(\.(example|sample|dist|in))?$",
    ),
    _in(
        "",
        Settings("config", rf"settings(?<!\wsettings)(?:\.|, ['\"]){_UPPER}"),
        "settings",
        paths=r"\.(py|html|txt|jinja2?|j2)$",
    ),
    _in(
        "",
        Settings("config", rf"config(?<!\wconfig)(?:\[\s*['\"]|\.get\(\s*['\"]|\.){_UPPER}"),
        "config",
        paths=r"\.(py|html|txt|jinja2?|j2)$",
    ),
    _in("javascript typescript", Settings("config", rf"\b(?:config|nconf)\.get\(\s*{KEY}"), "onf.get(", "config.get("),
    _in("go", Settings("config", rf"\bviper\.Get\w*\(\s*{KEY}"), "viper."),
    _in(
        "php",
        Settings("config", rf"\bdefine\(\s*{KEY}", defines=True),
        "define(",
        paths=r"(?i)(conf|const|settings)[^/]*$",
    ),
    _in(
        "php",
        Settings("config", rf"\$(?i:config|conf|cfg|settings)\[{KEY}|config->(?:item|get)\(\s*{KEY}"),
        "$conf",
        "$CONF",
        "$cfg",
        "$settings",
        "config->",
    ),
    _in("", Settings("config", r"(?m)^[ \t]*#?[ \t]*([a-z]\w*)[ \t]*=>", True, False), paths=r"\.conf(\.\w+)?$"),
    Framework("configuration", "php", (php_constants,)),
    Framework(
        "configuration", "python", (python_config,), ("conf.get", "config.get", "cfg.get", "conf[", "config[", "cfg[")
    ),
    Framework(
        "configuration",
        "",
        (ini_keys,),
        paths=rf"^(?!(.*/)?({_OF_TOOLS})\.\w+$).*\.(ini|cfg)(\.(example|sample|dist))?$",
    ),
    Framework("configuration", "", (perl_config,), ("onf", "ONF", "cfg", "CFG"), r"\.(p[lm]|cgi|psgi|ep)$"),
)

"""Environment variables in every language, and the usual ways to keep and read a configuration."""

import re
from collections.abc import Iterator

from ..reading.code import Code
from ..records import Fact, SettingUse
from ..rules.framework import Framework, Rule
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
_PYTHON_FILES = r"\.(py|html|txt|jinja2?|j2)$"
_PYTHON_SETTINGS = r"(^|/)(\w*settings(/\w+)?|\w*config)\.py(\.(example|sample|dist|in))?$"
_DOTENV_FILES = r"(^|/)(\.env[\w.-]*|[\w.-]+\.env|env\.(example|sample|dist))$"
_OWN_PROPERTIES = (
    r"(?i)(^|/)(app|bootstrap|config|settings|jdbc|database|db)(?!\w*(resources|messages))[\w-]*\.properties$"
)
_OF_TOOLS = r"setup|tox|pytest|mypy|alembic|babel|php.*|dist|weaver|desktop|\.\w+"
_INI_FILES = rf"^(?!(.*/)?({_OF_TOOLS})\.\w+$).*\.(ini|cfg)(\.(example|sample|dist))?$"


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


def _environment(languages: str, pattern: str, markers: str = "", paths: str = "", **options: bool) -> Framework:
    rule = Settings("environment", pattern, **options)
    return Framework("environment variables", languages, (rule,), tuple(markers.split()), paths)


def _config(languages: str, rule: str | Rule, markers: str = "", paths: str = "", **options: bool) -> Framework:
    rule = Settings("config", rule, **options) if isinstance(rule, str) else rule
    return Framework("configuration", languages, (rule,), tuple(markers.split()), paths)


_PYTHON_ENVIRONMENT = r"environ(?:\.get\(|\.setdefault\(|\.pop\(|\[)|\b(?:get_?)?env\w*(?:\.\w+)?\("
_JAVASCRIPT = "javascript typescript tsx vue svelte"
_GETTERS = CalledSettings("config", r"get_?(?:[cC]onfig|[sS]etting)|config_item", r"set_?(?:[cC]onfig|[sS]etting)")
_JAVA_GETTERS = CalledSettings("config", "get(?:Required|Boolean|Int|Long|String)?Property|getInitParameter")
_ON_JAVA_CONFIG = rf"(?i:conf\w*|prop\w*|settings|bundle|rb)(?:\(\))?\.get\w*\(\s*{KEY}"
_PHP_CONFIG = rf"\$(?i:config|conf|cfg|settings)\[{KEY}|config->(?:item|get)\(\s*{KEY}"
FRAMEWORKS = (
    _environment("python", rf"(?:{_PYTHON_ENVIRONMENT})\s*['\"]{_NOT_REQUEST}{_UPPER}['\"]", "environ env( env. env_"),
    _environment(_JAVASCRIPT, rf"(?:process|import\.meta)\.env(?:\.{_NAME}\b(?!\()|\[{KEY})", ".env"),
    _environment("java", rf"\bgetenv\((?:\)\.get\w*\()?\s*{KEY}", "getenv"),
    _environment("csharp", rf"GetEnvironmentVariable\(\s*{KEY}", "EnvironmentVariable"),
    _environment("go", rf"\b(?:Getenv|LookupEnv)\(\s*{KEY}", "Getenv LookupEnv"),
    _environment("perl", rf"\$ENV{_PERL_KEY}", "$ENV{"),
    _environment("c cpp rust", rf"\b(?:getenv|env::var(?:_os)?)\(\s*{KEY}", "getenv env::var"),
    _environment("", rf"(?:(?<![\w>$])(?:get)?env\(|\$_ENV\[)\s*{KEY}", "env( $_ENV", r"\.(php|inc|phtml)$"),
    _environment("", rf"\bENV(?:\[|\.fetch[( ])\s*{KEY}", "ENV", r"\.(rb|rake|erb|ya?ml|ru)$"),
    _environment("", _DOTENV, paths=_DOTENV_FILES, defines=True),
    _environment("", rf"(?m)^ENV +{_NAME}", paths=r"(^|/)Dockerfile[^/]*$", defines=True),
    _environment("bash", rf"(?m)^[ \t]*export +{_NAME}=", "export", defines=True, certain=False),
    _environment("yaml", rf"(?m)^[ \t]+(?:- )?['\"]?{_UPPER}[=:]", paths=r"compose[^/]*$", defines=True, certain=False),
    _config("java", _JAVA_GETTERS, "Property( InitParameter("),
    _config("java", _ON_JAVA_CONFIG, "onf rop Bundle", certain=False),
    _config("", _PROPERTY, paths=_OWN_PROPERTIES, defines=True),
    _config("", _PROPERTY, paths=r"^(?!.*(messages|i18n)).*\.properties$", defines=True, certain=False),
    _config("", ini_keys, paths=_INI_FILES),
    _config("python php perl", _GETTERS, "et_config( etConfig( et_setting( etSetting( config_item("),
    _config("python", python_config, "conf.get config.get cfg.get conf[ config[ cfg["),
    _config("", rf"(?m)^ {{0,8}}{_UPPER}(?= *[:=])", paths=_PYTHON_SETTINGS, defines=True),
    _config("", rf"settings(?<!\wsettings)(?:\.|, ['\"]){_UPPER}", "settings", _PYTHON_FILES),
    _config("", rf"config(?<!\wconfig)(?:\[\s*['\"]|\.get\(\s*['\"]|\.){_UPPER}", "config", _PYTHON_FILES),
    _config("javascript typescript", rf"\b(?:config|nconf)\.get\(\s*{KEY}", "onf.get( config.get("),
    _config("go", rf"\bviper\.Get\w*\(\s*{KEY}", "viper."),
    _config("php", rf"\bdefine\(\s*{KEY}", "define(", r"(?i)(conf|const|settings)[^/]*$", defines=True),
    _config("php", _PHP_CONFIG, "$conf $CONF $cfg $settings config->"),
    _config("php", php_constants),
    _config("", r"(?m)^[ \t]*#?[ \t]*([a-z]\w*)[ \t]*=>", paths=r"\.conf(\.\w+)?$", defines=True, certain=False),
    _config("", perl_config, "onf ONF cfg CFG", r"\.(p[lm]|cgi|psgi|ep)$"),
)

"""Files that hold code among markup: templates, HTML, Vue and Svelte. Their `<script>` is JavaScript's."""

from ..language import Language

_PAGES = (".html", ".htm", ".tmpl", ".tpl")


def _template(name: str, files: str, host: str, sign: str = "") -> Language:
    """`sign` finds its tags in a file whose ending only says what it produces."""
    shared = tuple((ending, sign) for ending in _PAGES if sign)
    return Language(name, files, family="javascript", shared_files=shared, host=host, is_markup=True)


LANGUAGES = [
    _template(
        "template-toolkit", ".tt .tt2", "perl", r"\[%[-+#\s](?:.*|[^%]{0,2000})%\]|(?i:<TMPL_(?:VAR|IF|LOOP|INCLUDE))"
    ),
    _template("jinja", ".j2 .jinja .jinja2 .djhtml", "python", r"\{%-?\s*\w+\b.*%\}"),
    _template("thymeleaf", "", "java", r"\sth:[\w-]+="),
    _template("mojo-template", ".ep", "perl"),
    _template("jsp", ".jsp .jspf .jspx .tag", "java"),
    _template("freemarker", ".ftl .ftlh", "java"),
    _template("blade", ".blade.php", "php"),
    _template("twig", ".twig", "php"),
    _template("erb", ".erb .rhtml", "ruby"),
    _template("razor", ".cshtml .razor", "csharp"),
    _template("ejs", ".ejs", "javascript"),
    Language("html", ".html .htm", family="javascript", is_markup=True),
    Language("vue", ".vue", family="javascript"),
    Language("svelte", ".svelte", family="javascript"),
]

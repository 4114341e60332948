import pytest

from codeken.evals.scanned import ScannedProject

JAVA = (
    "class Cart {\n  public int getTotal() { return 1; }\n}\nclass Order {\n  public int getTotal() { return 2; }\n}\n"
)
PERL = "package Shop::Cart;\nsub total { 1 }\npackage Shop::Order;\nsub total { 2 }\n1;\n"
PHP = "<?php\nclass Cart { function total() {} }\nclass Order { function total() {} }\n"


def project(files):
    return ScannedProject({path: text.encode() for path, text in files.items()})


@pytest.mark.parametrize(
    ("code", "template", "tag", "comment"),
    [
        ({"Cart.pm": PERL}, "a.html.tmpl", "[% IF user.cart.total > 1 %]", "[%# cart.total %]"),
        ({"Cart.pm": PERL}, "a.html.ep", "%= $cart->total", "%# $cart->total"),
        ({"Cart.java": JAVA}, "a.jsp", "${cart.total}", "<%-- ${cart.total} --%>"),
        ({"Cart.java": JAVA}, "a.jsp", "<%= cart.getTotal() %>", "cart.total"),
        ({"Cart.java": JAVA}, "a.html", '<b th:text="${cart.total}">', "<!--/* ${cart.total} */-->"),
        ({"Cart.php": PHP}, "a.blade.php", "@if ($cart->total())", "{{-- $cart->total() --}}"),
        ({"Cart.php": PHP}, "a.twig", "{{ cart.total }}", "{{ 'cart.total' }}"),
        (
            {"cart.py": "class Cart:\n    def total(self): ...\nclass Order:\n    def total(self): ...\n"},
            "a.html", "{% if cart.total %}", "{# {{ cart.total }} #}",
        ),
        (
            {"cart.rb": "class Cart\n  def total; end\nend\nclass Order\n  def total; end\nend\n"},
            "a.html.erb", """<%= link "show('#{@cart.total}')" %>""", "<%# @cart.total %>",
        ),
        (
            {"Cart.cs": "class Cart { public int Total { get; } }\nclass Order { public int Total { get; } }\n"},
            "a.cshtml", "<b>@Model.Cart.Total</b>", "@* @Model.Cart.Total *@",
        ),
    ],
)  # fmt: skip
def test_a_tag_uses_the_member_of_the_class_that_its_variable_is_named_for(code, template, tag, comment):
    graph = project({**code, template: f"{comment}\n{tag}\n"}).graph
    sites = [site for site in graph.uses_in(template) if site.callee.name.lower().endswith("total")]
    assert [(site.line, site.kind, site.certain, site.callee.parent[-4:]) for site in sites] == [
        (2, "template", False, "Cart")
    ]
    assert graph.callers(sites[0].callee) == sites


def test_a_built_in_of_the_template_language_is_not_the_projects_namesake():
    graph = project({"Box.pm": "package Box;\nsub size { 1 }\n", "a.tt": "[% names.size %]\n[% box.size %]\n"}).graph
    assert [site.line for site in graph.callers("size")] == [2]


@pytest.mark.parametrize(
    ("source", "code", "template"),
    [
        ("show.cgi", "$t->process('cart/show.html.tmpl');", "template/en/cart/show.html.tmpl"),
        ("app.pl", "$c->render(template => 'cart/show');", "templates/cart/show.html.ep"),
        ("lib/A/Controller/Cart.pm", "sub show { }", "templates/cart/show.html.ep"),
        ("views.py", "render(request, 'cart/show.html')", "shop/templates/cart/show.html"),
        ("C.java", '@Controller class C { String a() { return "cart/show"; } }', "WEB-INF/jsp/cart/show.jsp"),
        ("C.php", "<?php view('cart.show');", "resources/views/cart/show.blade.php"),
        ("C.php", "<?php $this->template->render('cart/show');", "app/Template/cart/show.php"),
        (
            "app/controllers/cart_controller.rb",
            "class CartController; def show; end; end",
            "app/views/cart/show.html.erb",
        ),
        ("CartController.cs", 'class CartController { object A() => View("Show"); }', "Views/Cart/Show.cshtml"),
        ("app.js", "res.render('cart/show')", "views/cart/show.ejs"),
    ],
)
def test_code_renders_the_template_that_it_names(source, code, template):
    namesake = template.replace("cart", "order").replace("Cart", "Order")
    graph = project({source: code, template: "[% x %]", namesake: "[% x %]"}).graph
    assert [(edge.target, edge.kind, edge.line) for edge in graph.links(source).edges] == [(template, "render", 1)]


def test_php_is_known_under_another_ending():
    files = project({"rota.inc": "<?php\nfunction next_shift() {}\n", "rota2.inc": "const n = 1;\n"}).files
    assert [file.language for file in files.values()] == ["php", "text"]

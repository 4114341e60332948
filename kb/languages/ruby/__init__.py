"""Ruby."""

from ..language import Language

LANGUAGES = [Language("ruby", ".rb .rake .gemspec .ru rakefile gemfile", interpreters="ruby", separator="::")]

"""Jinja templates in which a value is never YAML syntax.

A template does not produce text. It produces *pieces*: the author's literal text, and values. Only the
literal text reaches the YAML parser; each value is a numbered slot there, and is put into the parsed
scalar afterwards. So there is nothing to escape, and no filter that can get it wrong.
"""

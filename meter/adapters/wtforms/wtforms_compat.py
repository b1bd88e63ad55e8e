"""Every use of WTForms' private parts, and their self-test."""

from meter.adapters.self_test import run_self_test
from pwdist.errors import require_extra

with require_extra("wtforms"):
    import wtforms
    from wtforms.form import BaseForm


def get_outermost_form(form: BaseForm) -> BaseForm:
    """Return the form that contains `form` through `FormField`s, or `form` if it is not nested."""
    while (parent := form._parent_form) is not None:  # type: ignore[attr-defined]
        form = parent
    return form


def _is_parent_form_supported() -> bool:
    class Inner(wtforms.Form):
        pass

    class Outer(wtforms.Form):
        subform = wtforms.FormField(Inner)
        subforms = wtforms.FieldList(wtforms.FormField(Inner), min_entries=1)

    outer = Outer()
    forms = outer, outer.subform.form, outer.subforms[0].form
    return all(get_outermost_form(form) is outer for form in forms)


run_self_test("WTForms", wtforms.__version__, _is_parent_form_supported)

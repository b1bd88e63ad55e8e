import random

import pytest


@pytest.mark.parametrize(
    "template", ["{Word}{year}!", "{Word}@123", "{WORD}{year}", "{Word}{number}#", "{Leet}{year}"]
)
def test_common_composition_rule_templates_are_rejected(default_meter, template):
    rng = random.Random(0)
    words = [word for word in default_meter.popular(1000) if word.isalpha()]
    passwords = [
        template.format(
            Word=word.title(),
            WORD=word.upper(),
            Leet=word.title().translate(str.maketrans("aeo", "@30")),
            year=rng.randrange(1970, 2035),
            number=rng.randrange(100),
        )
        for word in words
    ]
    assert default_meter.check_many(passwords).acceptable.mean() <= 0.01

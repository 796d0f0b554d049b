from inspect import signature

import pytest

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.config.settings import Settings


def test_every_option_is_a_keyword_with_the_default_of_a_configuration_file():
    parameters = signature(evaluate).parameters
    assert set(parameters) == {field.alias or name for name, field in Settings.model_fields.items()}
    defaults = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
    assert parse_settings(defaults) == parse_settings({"engine": "spark"})


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(InputError, match=r"Unknown option 'sensitve'\. Did you mean 'sensitive'"):
        evaluate("real.csv", "synthetic.csv", sensitve="illness")

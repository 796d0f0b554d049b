"""The options of a researcher's own table or model."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from synth_eval_spark.config.base import Names, Options

MOST_ANALYSES = 20
Model = Literal["mean", "linear", "logistic", "poisson"]


class Analysis(Options):
    model: Model = "mean"
    outcome: str = Field(min_length=1)  # SQL, as `where` is.
    predictors: Names = ()
    by: str | None = None
    where: str | None = None

    @field_validator("model", mode="before")
    @classmethod
    def _as_typed(cls, model: Any) -> Any:
        """A rate is the mean of a condition."""
        return model.strip().lower().replace("rate", "mean") if isinstance(model, str) else model

    @model_validator(mode="after")
    def _a_table_or_a_model(self) -> Self:
        if self.model == "mean" and self.predictors:
            raise ValueError("it has `predictors`, so its `model` should be linear, logistic or poisson")
        if self.model != "mean" and self.by:
            raise ValueError("a model takes `predictors`, and only a mean takes `by`")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.by,) if self.by else self.predictors

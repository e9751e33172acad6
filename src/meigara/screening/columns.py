"""The columns of `quant_scores`."""

import polars as pl

SCORE_COLUMNS = pl.Schema(
    {"date": pl.Date(), "code": pl.String(), "name": pl.String(), "sector": pl.String()}
    | dict.fromkeys(("close", "value_score", "momentum_score", "quant_score"), pl.Float64())
    | {"hard_pass": pl.Int8(), "fail_reason": pl.String(), "percentile": pl.Float64()}
)

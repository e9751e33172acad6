"""J-Quants' dividends on the right share basis: a year's forecast, and the cash on an ex-date."""

import polars as pl

from meigara.market.fiscal import SETTLEMENT

# What has been paid with each quarter's end as its record date, and what is forecast.
PARTS = (("Div1Q", "FDiv1Q"), ("Div2Q", "FDiv2Q"), ("Div3Q", "FDiv3Q"), ("FDivFY",))


def yearly_forecast(documents: pl.DataFrame, splits: pl.DataFrame) -> pl.Series:
    """Each document's `FDivAnn`, on the share basis of its day.

    After a split in mid-year the payments are of different shares, and issuers leave the total
    blank or add them up as they are. It is then their sum, each divided by the splits since its
    record date. Beside a total, a payment that is nearer to the final one as it stands is taken
    to have been restated.
    """
    ratio, final, total = pl.col("split_ratio"), pl.col("FDivFY"), pl.col("FDivAnn")
    year_end = pl.col("CurFYEn")

    def rebased(quarter: int) -> pl.Expr:
        record_date = year_end.dt.offset_by(f"-{9 - 3 * quarter}mo").dt.month_end()
        factor = ratio.filter(pl.col("date") > record_date - SETTLEMENT).product()
        paid, after = pl.coalesce(PARTS[quarter]).first(), final.first()
        is_restated = (paid / after).log().abs() < (paid / factor / after).log().abs()
        is_restated &= total.first().is_not_null()
        return pl.when(is_restated).then(paid).otherwise(paid / factor).alias(f"part{quarter}")

    earlier = pl.col("^part.$")
    in_the_year = pl.col("date").is_between(
        year_end.dt.offset_by("-9mo") - SETTLEMENT,
        pl.min_horizontal("disclosed_on", year_end - SETTLEMENT),
    )
    numbered = documents.with_row_index("row")
    sums = (
        numbered.join(splits.filter(ratio != 1), "code")
        .filter(in_the_year)
        .group_by("row")
        .agg(*map(rebased, range(3)), final.first())
        .filter(pl.any_horizontal(earlier.is_not_null()))
        .select("row", summed=(pl.sum_horizontal(earlier) + final).round(4))
    )
    paired = numbered.join(sums, "row", "left", maintain_order="left")
    return paired.select(pl.coalesce("summed", total).alias("FDivAnn")).to_series()


def with_dividends(bars: pl.DataFrame, announcements: pl.DataFrame) -> pl.DataFrame:
    """The bars with `dividend`: what had been announced by the ex-date, and 0 on other days.

    An amount that was undecided then is null, since a later one would show the future. When a
    split goes ex on the same day, the amount is that of an old share, and is divided by it.
    """
    key, announced, due = ("code", "period"), pl.col("announced_on"), pl.col("due_on")
    notices = announcements.filter(event="dividend").sort("announced_on")
    is_standing = (announced <= due) & (announced.shift(-1).over(key) > due).fill_null(True)
    amount = pl.col("dividend")
    paid = (
        notices.filter(is_standing)
        .group_by("code", date="due_on")
        .agg(amount=pl.when(amount.null_count() == 0).then(amount.sum()), goes_ex=True)
    )
    per_share = pl.col("amount") / pl.col("split_ratio").fill_null(1)
    return (
        bars.join(paid, ["code", "date"], "left", maintain_order="left")
        .with_columns(dividend=pl.when("goes_ex").then(per_share).otherwise(0.0))
        .drop("amount", "goes_ex")
    )

"""Users' files: writing them as Excel would, importing them, and reading back what was stored."""

from datetime import date

import polars as pl

from meigara.screening.staging import score
from meigara.screening.steps import compute_features, load_market
from meigara.screening.tables import QUANT_SCORES
from meigara.sources.importing import import_files
from meigara.storage.access import MarketContext, reading, writing
from meigara.storage.as_of import AsOf

BARS = "code,date,open,high,low,close,volume\n"
JPX = "日付,コード,銘柄名,市場・商品区分,33業種コード,33業種区分\n"
PERIODS = "code,disclosed_on,period_start,period_end"


def jpx_list(day, codes):
    return JPX + "".join(
        f"{day},{code},会社{code},プライム（内国株式）,50,水産\n" for code in codes
    )


class Importer:
    """Saves files in a folder, and imports them into a workspace."""

    def __init__(self, workspace, folder):
        self.workspace, self.folder = workspace, folder

    def save(self, name, content, encoding="utf-8"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    def load(self, content, name="table.csv", market="jp", **options):
        return self.load_paths(self.save(name, content), market=market, **options)

    def load_paths(self, *paths, market="jp", **options):
        return import_files(self.workspace, market, paths or [self.folder], **options)

    def stored(self, table, *columns, market="jp", day=date.max):
        """Rows as a night reads them. One column gives a plain list."""
        with reading(self.workspace) as store:
            rows = getattr(AsOf(store, self.workspace.market(market), day), table)()
        return rows[columns[0]].to_list() if len(columns) == 1 else rows.select(columns).rows()

    def store_files(self):
        return sorted(self.workspace.data_dir.rglob("*.parquet"))


def as_excel_csv(rows, *, formatted):
    """The bytes of "CSV (コンマ区切り)" on Japanese Windows.

    The General format keeps six digits of a number with twelve or more. `formatted` columns have
    thousands separators and △ instead, and keep every digit.
    """

    def general(value):
        if abs(value) < 1e11:
            return f"{value:.11g}" if value == int(value) else f"{value:.10g}"
        mantissa, exponent = f"{value:.5E}".split("E")
        return f"{mantissa.rstrip('0').rstrip('.')}E{exponent}"

    def accounting(value):
        return f"{value:,}".removesuffix(".0").replace("-", "△")

    def written(column):
        if column.dtype == pl.Date:
            return column.dt.strftime("%Y/%-m/%-d")
        if not column.dtype.is_numeric():
            return column.str.replace(r"^0+(\d+)$", "$1")
        values = column.drop_nulls().unique()
        texts = list(map(accounting if formatted else general, values.to_list()))
        return column.replace_strict(values, texts, default=None, return_dtype=pl.String)

    return pl.DataFrame(map(written, rows)).write_csv(line_terminator="\r\n").encode("cp932")


def scores(workspace, day, market="jp"):
    """The day's `quant_scores`, by code."""
    with writing(workspace, "test") as store:
        context = MarketContext(workspace, store, workspace.market(market))
        features = compute_features(context, load_market(context, [day]), [day])
        score(context, features, [day])
        return store.daily.read(QUANT_SCORES, market, day, day).sort("code")

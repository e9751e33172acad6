"""Made-up names and codes, built from word parts so that they belong to no listed company."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from string import ascii_uppercase

import numpy as np
import polars as pl

MOST_STOCKS = 6000


def _entries(text: str) -> list[list[str]]:
    return [entry.strip().split("/") for entry in text.split(",")]


_TOKYO_HEADS = _entries("""
    朧/Oboro, 凪/Nagi, 雫/Shizuku, 茜/Akane, 鶫/Tsugumi, 梢/Kozue, 蛍/Hotaru, 柊/Hiiragi,
    楓/Kaede, 霰/Arare, 燕/Tsubame, 菫/Sumire, 椛/Momiji, 漣/Sazanami, 暁/Akatsuki, 篝/Kagari,
    鴎/Kamome, 榛/Hashibami, 杏/Anzu, 紬/Tsumugi, 栞/Shiori, 澪/Mio, 蕾/Tsubomi, 鶉/Uzura,
    琥珀/Kohaku, 瑠璃/Ruri, 雲雀/Hibari, 時雨/Shigure, 木霊/Kodama, 若菜/Wakana""")
_TOKYO_TAILS = _entries("""
    浜/hama, 峰/mine, 坂/zaka, 森/mori, 橋/bashi, 野/no, 浦/ura, 沢/sawa, 岡/oka, 江/e,
    島/jima, 原/hara, 谷/dani, 瀬/se, 里/sato, 崎/zaki, 倉/kura, 宮/miya, 潟/gata, 滝/daki""")
_TOKYO_PREFIXES = _entries("""
    /, 新/Shin , 北/Kita , 南/Minami , 東/Higashi , 西/Nishi , 中央/Chuo , 第一/Daiichi ,
    共同/Kyodo , 総合/Sogo""")
# The exchange's 33 industries, each with a word that its companies' names end in.
TOKYO_SECTORS = _entries("""
    電気機器/電機/Electric, 情報・通信業/システムズ/Systems, 化学/化学/Chemical,
    小売業/ストア/Stores, 機械/製作所/Machinery, サービス業/サービス/Services,
    食料品/食品/Foods, 卸売業/商事/Trading, 建設業/建設/Construction, 輸送用機器/車体/Auto Body,
    医薬品/製薬/Pharmaceutical, 不動産業/地所/Estate, 精密機器/精機/Precision,
    陸運業/運輸/Transport, 金属製品/金属/Metal, その他製品/工芸/Crafts, 銀行業/銀行/Bank,
    繊維製品/紡績/Spinning, ガラス・土石製品/硝子/Glass, 鉄鋼/製鋼/Steel, 非鉄金属/電線/Cable,
    電気・ガス業/瓦斯/Gas, 倉庫・運輸関連業/倉庫/Warehouse,
    証券、商品先物取引業/証券/Securities, その他金融業/リース/Leasing, パルプ・紙/製紙/Paper,
    ゴム製品/ゴム/Rubber, 保険業/保険/Insurance, 水産・農林業/水産/Fisheries, 海運業/汽船/Lines,
    石油・石炭製品/石油/Oil, 鉱業/鉱業/Mining, 空運業/航空/Airways""")
# Tokyo's format allows a letter in second place, and the exchange has issued no such code.
_TOKYO_CODE_LETTERS = "ACDFGHJKLMNPRSTUWXY"

_US_HEADS = _entries("""
    Alver, Brenn, Calder, Dovren, Elsk, Farrow, Galder, Hexen, Ilver, Jorrel, Kestel, Lunder,
    Morrel, Nuvell, Orrin, Pellan, Quill, Rendel, Sorrel, Tavren, Ulver, Vesk, Wexel, Yarrel,
    Zeller, Ostren, Drell, Thessal, Brisk, Corvel""")
_US_TAILS = _entries("""
    wick, mere, holt, gard, fen, thorpe, vane, quay, dell, stow,
    bourne, lea, combe, nock, rith, ays, ope, ixa, ume, yard""")
_US_PREFIXES = _entries("/, New, North, South, East, West, Central, First, United, General")
US_SECTORS = _entries("""
    Technology/Systems, Industrials/Industries, Health Care/Therapeutics,
    Consumer Discretionary/Brands, Financials/Financial, Consumer Staples/Foods,
    Materials/Materials, Energy/Energy, Communication Services/Media, Utilities/Power,
    Real Estate/Properties""")


def tokyo_identities(random: np.random.Generator, sectors: Sequence[int]) -> pl.DataFrame:
    """`code, name, name_en, sector` for companies of the given sectors, in order of code."""
    stems = list(product(_TOKYO_HEADS, _TOKYO_TAILS))
    codes = [f"{a}{b}{c:02}" for a, b, c in product(range(1, 10), _TOKYO_CODE_LETTERS, range(100))]
    drawn = np.sort(random.choice(len(codes), len(sectors), replace=False))
    rows = []
    for code, (stem, sector, twins) in zip(drawn, _deal(random, len(stems), sectors), strict=True):
        (head, head_en), (tail, tail_en) = stems[stem]
        prefix, prefix_en = _TOKYO_PREFIXES[twins]
        industry, word, word_en = TOKYO_SECTORS[sector]
        name_en = f"{prefix_en} {head_en}{tail_en} {word_en}".strip()
        rows.append((codes[code], f"{prefix}{head}{tail}{word}", name_en, industry))
    return pl.DataFrame(rows, ["code", "name", "name_en", "sector"], orient="row")


def us_identities(random: np.random.Generator, sectors: Sequence[int]) -> pl.DataFrame:
    """`code, name, sector` for companies of the given sectors."""
    stems = list(product(_US_HEADS, _US_TAILS))
    taken: Counter[str] = Counter()
    rows = []
    for stem, sector, twins in _deal(random, len(stems), sectors):
        (head,), (tail,) = stems[stem]
        industry, word = US_SECTORS[sector]
        initials = f"{head[:3]}{tail[0]}".upper()
        code = initials + ascii_uppercase[-1 - taken[initials]]
        taken[initials] += 1
        rows.append((code, f"{_US_PREFIXES[twins][0]} {head}{tail} {word}".strip(), industry))
    return pl.DataFrame(rows, ["code", "name", "sector"], orient="row")


def _deal(
    random: np.random.Generator, stems: int, sectors: Sequence[int]
) -> list[tuple[int, int, int]]:
    """Each company's stem and sector, and how many before it drew both the same."""
    seen: Counter[tuple[int, int]] = Counter()
    dealt = []
    stem_of = np.resize(random.permutation(stems), len(sectors)).tolist()
    for stem, sector in zip(stem_of, sectors, strict=True):
        dealt.append((stem, sector, seen[stem, sector]))
        seen[stem, sector] += 1
    return dealt

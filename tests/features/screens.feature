# language: ja
機能: 式で銘柄を絞り込み、保存したスクリーンの入れ替わりを毎朝知る

  背景:
    前提 PBR と ROE が次の会社があり、1002 は 2026-02-13 に1割下がり、1001 は1割上がった
      | コード | 前日のPBR | ROE  |
      | 1001   | 0.95      | 0.10 |
      | 1002   | 1.05      | 0.12 |
      | 1003   | 0.50      | 0.09 |
      | 1004   | 0.80      | 0.02 |
      | 1005   | 0.70      |      |

  シナリオ: 取り込んだ直後でも絞り込め、条件ごとの除外数と不明の数が分かる
    もし 「ＰＢＲ＜１ かつ ROE > 8%」を ROE の高い順に絞り込む
    ならば 該当は「1002 1003」である
    かつ 画面に「PBR<1 1 0 4 ROE > 8% 1 1 2」と出る

  シナリオ: % の付け忘れを指摘する
    もし 「roe > 8」を ROE の高い順に絞り込む
    ならば 画面に「8 here means 800%. For 8 percent, write 8%.」と出る

  シナリオ: 保存したスクリーンの入れ替わりがレポートとダイジェストに載る
    前提 「pbr < 1 and roe > 8%」を cheap という名前で、ダイジェスト付きで保存した
    もし 2026-02-13 を実行する
    ならば ダイジェストに「cheap: In: 1002 Co 1002. Out: 1001 Co 1001.」と出る
    かつ レポートに「1: PBR 1.04」と出る
    かつ 他人向けのダイジェストに「cheap」は出ない
    かつ 1004 の説明に「cheap: Fails roe > 8%: ROE 2.0%.」と出る
    かつ 1005 の説明に「cheap: roe > 8% is unknown」と出る

  シナリオ: 壊れたスクリーンや指標があっても夜間実行は止まらない
    前提 設定に次を書いた
      """
      screens.typo = { where = "roee > 8%", digest = true }
      screens.key = { wher = "roe > 8%" }
      screens.bank = { where = 'sector != "銀行"' }
      screens.us = { where = 'sector != "Finance"', market = "us" }
      screens.sound = { where = "roe > 11%" }
      metrics.roe.formula = "1"
      """
    もし 2026-02-13 を実行する
    ならば レポートに「No figure is called roee. Did you mean roe?」と出る
    かつ レポートに「unknown setting, wher. Did you mean where?」と出る
    かつ レポートに「no sector called 銀行」と出る
    かつ レポートに「The name roe is taken」と出る
    かつ レポートに「No stock has entered or left」と出る
    かつ レポートに「Finance」は出ない
    かつ ダイジェストに「typo: It could not be run.」と出る
    かつ 診断に「typo: No figure is called roee.」と出る

  シナリオ: 自作の指標は表示でき、採点でき、式を変えた日は変化として残る
    前提 設定に次を書いた
      """
      metrics.twice = { formula = "roe + roe", label = "Twice the ROE" }
      screening.metrics.twice.pillar = "quality"
      """
    もし 2026-02-10 を実行する
    かつ 式を「ROE+ROE」に変えて 2026-02-12 を実行する
    かつ 式を「roe - 1%」に変えて 2026-02-13 を実行する
    ならば 1001 の説明に「Twice the ROE 9.0%」と出る
    かつ 成績表の採点の変化は「2026-02-13: the scoring changed (the formula of one of your metrics)」だけである

# ruff: noqa: RUF001
"""The legacy encodings, and how surprising each character is in the languages written in them."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Protocol

# The commonest characters in comments and messages.
_SIMPLIFIED = (
    "的一是不了在有和这中为个以要时用到作于出分对成会可发动能下过子方后多定行法所得进等部度如化自理起小大现实加量都"
    "体制机当使点从本性好应开合还其前外日表间关重新线内数正原或第向命此变条只没结解问建无系最代已通并提程果象位入常"
    "文总次式设及管件长求头流路图统接知将组计别期指区被必先回则任取据处给保值单信节空传记需断除消号选标写存按格置始"
    "状参引该户名称输错误返获函类型字符串配请检查创删修改更显示载初测试释说明页面列目录密码登失败功否启服务器库址网"
    "络链编读上人我你他国年月价订金额注册未找支持默认效项元素索键属执调算界世工具模块版复完全地生主"
)
_TRADITIONAL = (
    "的一是不了在有和這中為個以要時用到作於出分對成會可發動能下過子方後多定行法所得進等部度如化自理起小大現實加量都"
    "體制機當使點從本性好應開合還其前外日表間關重新線內數正原或第向命此變條只沒結解問建無系最代已通並提程果象位入常"
    "文總次式設及管件長求頭流路圖統接知將組計別期指區被必先回則任取據處給保值單信節空傳記需斷除消號選標寫存按格置始"
    "狀參引該戶名稱輸錯誤返獲函類型字元串配請檢查刪修改更顯示載初測試釋說明頁面列目錄密碼登失敗功否啟服務器庫址網連"
    "編讀上人我你他國年月價訂金額註冊未找支援預認效項素索鍵屬執算界世工具模版複完全地生主檔案資料訊息者"
)
_KANJI = (
    "日本語人年月時間分中大小上下出入力行数字文列名前後定義設指使用場合必要変更削除追加作成処理実関引値型取得表示確"
    "認選択検索結果情報番号開始終了初期化計算金額料税込失敗功無有効不正可能存在対象項目内容読書保新規登録管者接続送"
    "受信最現全自動通知画面告生形式標準属性配置構造説明参照条件判断返戻位方法注意警解析換一二同代部外顧客商品単価請"
    "求売以未所見付利発環境次度回再応完試験権限移編集記述世界国会社事業住電話氏"
)
_HANGUL = (
    "이다는을에의하지가를로한니고사서기스은리시수자있정일어트대인용도합습없파으나해아입적보부제전문값설드여치상과만"
    "비구성면할된되됩않요션명행위소내데터그디음렉록모선택류오실패함름번호변경추삭생작업출력결확장개계산금액총주회원"
    "조등저연재환반목처초화종료크프메버유효필들및또야것신세안녕글국우동중간분형식열래최현객체페미바라게포코타키테블"
    "본관권검색날짜단공방법러른려마무발배십알때후와했될진운영"
)
_COMMON_SIGNS = "’“”–—…‘«»©®°€£§·•\xa0±×µ²³½™„№¿¡ºª´"
_EAST_ASIAN_SIGNS = "，。、：；？！（）「」『』【】《》“”・～…\u3000"
_FOREIGN_BITS = 18.0
_IMPOSSIBLE_BITS = 40.0
_SCRIPTS = {"LATIN": "latin", "CYRILLIC": "cyrillic", "GREEK": "greek", "HEBREW": "hebrew", "ARABIC": "arabic"}


class Alphabet(Protocol):
    def bits(self, char: str) -> float: ...


@cache
def script_of(char: str) -> str:
    """Empty for what is not part of a word."""
    if unicodedata.category(char)[0] not in "LM" or char in "µºª":
        return ""
    if char >= "\u2e80":
        return "east asian"
    name = unicodedata.name(char, "").partition(" ")[0]
    return "thai" if name == "THAI" else _SCRIPTS.get(name, "")


def _rare_bits(char: str) -> float:
    if char == "\ufffd" or unicodedata.category(char)[0] == "C":
        return _IMPOSSIBLE_BITS
    return 8.0 if char in _COMMON_SIGNS else _FOREIGN_BITS


@dataclass(frozen=True)
class Letters:
    """A language's letters outside ASCII, commonest first."""

    ranked: str
    first_bits: float = 5.0
    last_bits: float = 9.0

    def bits(self, char: str) -> float:
        rank = self.ranked.find(char.lower()[0] if char != "İ" else "ı")
        if rank < 0:
            return _rare_bits(char)
        return self.first_bits + (self.last_bits - self.first_bits) * (rank / len(self.ranked)) ** 1.5


@dataclass(frozen=True)
class Characters:
    """An East Asian language. Its national standard keeps the characters in everyday use in one block."""

    commonest: str
    standard: str
    everyday: tuple[int, int]
    has_kana: bool = False

    def bits(self, char: str) -> float:
        if char in _EAST_ASIAN_SIGNS:
            return 8.0
        if self.has_kana and "ぁ" <= char <= "ー":
            return 7.0
        if self.has_kana and "ｦ" <= char <= "ﾟ":
            return 9.0
        if char in self.commonest:
            return 9.0
        code = int.from_bytes(char.encode(self.standard, "ignore"))
        return 13.5 if self.everyday[0] <= code <= self.everyday[1] else max(_rare_bits(char), 12) + 3


def _script(ranked: str) -> Letters:
    return Letters(ranked, 3.5, 9.5)


_WESTERN = (
    Letters("üäöß"),  # German
    Letters("éèàêçôîùâûëïœ"),  # French
    Letters("óíáéñúü"),  # Spanish
    Letters("ãçáéíóêõúàâô"),  # Portuguese
    Letters("àèùòìé"),  # Italian
    Letters("äåöé"),  # Swedish, Finnish
    Letters("åøæé", 6),  # Danish, Norwegian
    Letters("ëéïèöü", 7),  # Dutch
    Letters("óéàíèçòúïü", 7),  # Catalan
    Letters("äõüöšž", 7, 11),  # Estonian
    Letters("ðáíóþæúöéý", 7, 11),  # Icelandic
)
_CENTRAL = tuple(
    Letters(ranked)
    for ranked in (
        "łęążóśćńź",  # Polish
        "íáéěýřčžšůúňťď",  # Czech
        "áíýčéžšúľťôňäďó",  # Slovak
        "áéöóőíüúű",  # Hungarian
        "čšžćđ",  # Croatian, Slovene
        "ăţşîâ",  # Romanian
    )
)
_CYRILLIC = (
    _script("оеаинтсрвлкмдпуяыьзбгчйжхюшцщфэёъ"),  # Russian
    _script("оаниівтерксдлумпязьбгчйхцжюшєїфщґ"),  # Ukrainian
    _script("аеоинтрсвлкдпмзяъубгчцжйщфшхюь"),  # Bulgarian
    _script("аиоенрстјвдукмлпзгбчшцћжњљфхђџ"),  # Serbian
    _script("аніырсектлвдмупяозцьўбгчйэхшжюёф"),  # Belarusian
)
_GREEK = (_script("αοτεινρσπκημυςλίόάέδγήωχθύφώβξζψϊ"),)
_JAPANESE = (Characters(_KANJI, "euc_jp", (0xB0A1, 0xCFD3), has_kana=True),)

# What a wrong reading is full of, and real words avoid.
MISSPELLINGS = re.compile(
    r"""
      (?<=[^\W\d_])[¿¡§£±¹] | [”…‚„†‡°³™®©](?=[a-z]) | [ìù](?=[a-z]) | õ(?!e) | æ\b | \b[çð]\b
    | \b[ьъы] | (?<=[аеиоуыэюяй])[ьъы] | (?<=[бвгджзклмнпрстфхцчшщ])[йэ] | (?<=[жшчщ])[ыяю] | щ(?![аеиуьёо]|\b)
    | [бвгджзклмнпрстфхцчшщ]{5} | [аеиоуыэюя]{3} | \b[бвгджзклмнпрстфхцчшщ]{3,}\b
    | [ςךםןףץ](?=\w)
    """,
    re.VERBOSE,
)

ENCODINGS: dict[str, tuple[float, tuple[Alphabet, ...]]] = {
    # Each with its own rarity in bits, which settles the shortest files.
    "cp1252": (0, _WESTERN),
    "cp1251": (3, _CYRILLIC),
    "cp932": (3, _JAPANESE),
    "gb18030": (3, (Characters(_SIMPLIFIED, "gb2312", (0xB0A1, 0xD7F9)),)),
    "cp949": (4, (Characters(_HANGUL, "euc_kr", (0xB0A1, 0xC8FE)),)),
    "cp950": (4, (Characters(_TRADITIONAL, "big5", (0xA440, 0xC67E)),)),
    "euc_jp": (4, _JAPANESE),
    "cp1250": (5, _CENTRAL),
    "koi8-r": (5, _CYRILLIC),
    "iso8859-2": (6, _CENTRAL),
    "cp866": (6, _CYRILLIC),
    "koi8-u": (7, _CYRILLIC),
    "cp1254": (5, (Letters("ıüşçğöâî", 4),)),
    "iso8859-15": (7, _WESTERN),
    "cp850": (7, _WESTERN),
    "mac-roman": (7.5, _WESTERN),
    "cp1257": (9, (Letters("šėųžįūąčę"), Letters("āēīšūņļžķģč"))),
    "iso8859-5": (9, _CYRILLIC),
    "mac-cyrillic": (11, _CYRILLIC),
    "cp1253": (6, _GREEK),
    "iso8859-7": (7, _GREEK),
    "cp1255": (7, (_script("יוהלמתארבשנםדעקחפכסןצטגזךףץ"),)),
    "cp1256": (8, (_script("اليمرونتةدبعفسهكحقأجصطخشإضزذثىغئءظآؤ،"),)),
    "cp874": (12, (_script("านรอ่ก้เงมัยลวีดทิสตหบะปคแไขืุพชู็จใ์ำโถผึซณษญศภธฟฐ"),)),
}

"""How often each library tells the encoding of a small, simulated survey file.

python -m benchmarks.encodings

A file counts as right when it decodes to exactly the text that was saved.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

import chardet
import charset_normalizer

from toeboard_core.errors import DataError
from toeboard_core.reading.file import ENCODINGS, File

# The encodings that a language is saved in, its headers, and its answers.
LANGUAGES = {
    "English": ("cp1252", "Trade|Site|Comment", "Don’t know|£5 fine|30°C|Café|Roofer|5m³ – skip"),
    "Spanish": ("cp1252", "Oficio|Años|¿Se lesionó?", "Albañil|Peón|Sí|Caída|Nunca|Señalización"),
    "Portuguese": (
        "cp1252",
        "Função|Obra|Lesão",
        "Não|Às vezes|Pedreiro|Mão|Proteção|Técnico de segurança",
    ),
    "French": (
        "cp1252 mac_roman",
        "Métier|Âge|Blessé",
        "Maçon|Très souvent|Échafaudage|Jamais|Chef d’équipe|Déjà",
    ),
    "German": (
        "cp1252 cp850",
        "Tätigkeit|Größe|Verletzt",
        "Gerüstbauer|Häufig|Weiß nicht|Nie|Schweißer|Überstunden",
    ),
    "Italian": ("cp1252", "Attività|Età|Infortunio", "Sì|Più volte|Muratore|Mai|Perché|Capacità"),
    "Icelandic": (
        "cp1252",
        "Starf|Aldur|Slasaðist",
        "Smiður|Já|Mjög sammála|Þak|Aldrei|Pípulagningamaður",
    ),
    "Polish": (
        "cp1250 iso8859_2",
        "Zawód|Staż|Wypadek",
        "Cieśla|Często|Zgadzam się|Nigdy|Ślusarz|Upadek z wysokości",
    ),
    "Czech": (
        "cp1250",
        "Profese|Věk|Úraz",
        "Zedník|Tesař|Často|Vždy|Svářeč|Spíše souhlasím",
    ),
    "Turkish": (
        "cp1254",
        "Meslek|Yaş|Yaralandı",
        "Kaynakçı|Hayır|Katılıyorum|İşçi|Düşme|Hiçbir zaman",
    ),
    "Lithuanian": (
        "cp1257",
        "Profesija|Amžius|Sužeistas",
        "Mūrininkas|Dažnai|Visiškai sutinku|Niekada|Dailidė|Kritimas iš aukščio",
    ),
    "Vietnamese": (
        "cp1258",
        "Nghê\u0300|Tuô\u0309i|Tai na\u0323n",
        "Có|Không|Thơ\u0323 xây|Đôi khi|Công nhân|Luôn luôn",
    ),
    "Russian": (
        "cp1251 koi8_r cp866",
        "Профессия|Стаж|Травма",
        "Сварщик|Да|Нет|Иногда|Каменщик|Полностью согласен",
    ),
    "Greek": ("cp1253", "Ειδικότητα|Ηλικία|Ατύχημα", "Συχνά|Ναι|Όχι|Ποτέ|Εργάτης|Συμφωνώ"),
    "Arabic": ("cp1256", "المهنة|العمر|إصابة", "نجار|نعم|لا|أحيانا|عامل بناء|أوافق بشدة"),
    "Hebrew": ("cp1255", "מקצוע|גיל|פציעה", "נגר|כן|לא|לפעמים|פועל בניין|מסכים מאוד"),
    "Thai": ("cp874", "อาชีพ|อายุ|บาดเจ็บ", "ช่างไม้|ใช่|ไม่ใช่|บางครั้ง|ช่างเชื่อม|เห็นด้วย"),
    "Chinese": ("gbk", "工种|年龄|是否受伤", "木工|电工|是|否|非常同意|架子工"),
    "Traditional Chinese": ("cp950", "工種|年齡|是否受傷", "木工|電工|是|否|非常同意|鋼筋工"),
    "Japanese": ("cp932 euc_jp", "職種|年齢|けが", "大工|とび職|はい|いいえ|ときどき|鉄筋工"),
    "Korean": ("cp949", "직종|나이|부상 여부", "목수|용접공|예|아니요|가끔|매우 그렇다"),
}
UNICODE = ("utf_8", "utf_8_sig", "utf_16", "utf_16_le")
KINDS = ("Words throughout", "Headers only", "Two answers only", "Unicode")
SIGNS_ONLY = "Windows-1252 signs only"
SIGNS = "Concrete (m³)|Floor area m²|Fine in £|Air temp °C|Cost, €|Silica mg/m³|½ shift|Don’t know"
PLAIN = "Trade|Site|Shift|Supervisor|Hours worked|Injured|Date|Roofer|Mason|Night|Agree|Never|Yes"

Detector = Callable[[bytes], str | None]


def survey(headers: list[str], answers: list[str], kind: str, rng: random.Random) -> str:
    rows = [[str(n), *rng.choices("12345", k=3)] for n in range(rng.choice([12, 60, 300]))]
    if kind == "Two answers only":
        headers = ["trade", "q1", "q2"]
        foreign = [answer for answer in answers if not answer.isascii()]
        for row, answer in zip(rng.sample(rows, 2), rng.sample(foreign, 2), strict=True):
            row[1] = answer
    elif kind != "Headers only":
        for row in rows:
            row[1], row[3] = rng.choices(answers, k=2)
    return "".join(",".join(row) + "\r\n" for row in [["id", *headers], *rows])


def files(seed: int, repeats: int) -> Iterator[tuple[str, str, str]]:
    """The kind, text and encoding of each."""
    rng = random.Random(seed)
    for encodings, headers, answers in LANGUAGES.values():
        for kind in KINDS:
            for encoding in UNICODE if kind == "Unicode" else encodings.split() * repeats:
                yield kind, survey(headers.split("|"), answers.split("|"), kind, rng), encoding
    for sign in SIGNS.split("|") * repeats:
        for place in (0, -1):
            words = rng.sample(PLAIN.split("|"), 7)
            words[place] = sign
            yield SIGNS_ONLY, survey(words[:3], words[3:], KINDS[0], rng), "cp1252"


def normalizer(content: bytes, candidates: list[str] | None = None) -> str | None:
    best = charset_normalizer.from_bytes(content, cp_isolation=candidates).best()
    return best.encoding if best else None


DETECTORS: dict[str, Detector] = {
    "charset-normalizer": normalizer,
    "charset-normalizer, our candidates": lambda content: normalizer(content, [*ENCODINGS]),
    "chardet": lambda content: chardet.detect(content, prefer_superset=True)["encoding"],
    "chardet, our candidates": lambda content: chardet.detect(
        content, prefer_superset=True, include_encodings=ENCODINGS
    )["encoding"],
    "toeboard: chardet, our candidates, distinct cells": lambda content: File(
        "survey.csv", content
    ).encoding(),
}


def is_right(detect: Detector, text: str, encoding: str) -> bool:
    content = text.encode(encoding)
    with suppress(UnicodeError, DataError):
        return content.decode(detect(content) or "ascii").removeprefix("\ufeff") == text
    return False


def main() -> None:
    cases = list(files(seed=1, repeats=3))
    totals = Counter(kind for kind, _, _ in cases)
    print(f"{len(cases)} simulated files in {len({one for *_, one in cases})} encodings.\n")
    print(f"| Read right | {' | '.join(totals)} | All |\n|---|{'---|' * (len(totals) + 1)}")
    for name, detect in DETECTORS.items():
        right = Counter(kind for kind, *case in cases if is_right(detect, *case))
        cells = " | ".join(f"{right[kind]} of {totals[kind]}" for kind in totals)
        print(f"| {name} | {cells} | {right.total()} |")


if __name__ == "__main__":
    main()

"""How people spell blanks, numbers, dates, times and scales, as plain data.

`numerals`, `amounts`, `dates` and `times` are built from this. The patterns keep to what Python and
JavaScript have in common, so that an exported model can be made from them too.
"""

# Blanks

NA_MARKS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N")
# What a respondent says in place of an answer.
NON_ANSWERS = frozenset(
    {"unknown", "refused", "don't know", "don’t know", "dont know", "do not know", "not sure", "no answer"}
    | {"no opinion", "not applicable", "not stated", "prefer not to say", "prefer not to answer"}
    | {"unbekannt", "weiß nicht", "keine angabe", "no sabe", "ns/nc", "ne sait pas"}
)
# Words that are blanks among measurements, but answers in their own right beside 1, 2 and 3.
ANSWER_WORDS = NON_ANSWERS | {"none", "nil", "keine", "ninguno", "aucun", "nenhum"}
# In lower case: what means "no value" among numbers or dates.
BLANK_WORDS = frozenset(
    {"", "?", "??", ".", "..", "...", "-", "--", "---", "–", "—", "−", "~", ":", "…"}
    | {"n.a.", "n.a", "n.d.", "nat", "missing", "no data", "not available"}
    | {"k.a.", "k. a.", "n/d", "s/d", "n.c.", "n.v.t."}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {"#nv", "#wert!", "#n/d", "#n/b", "#¡div/0!", "#¡valor!", "#valor!", "#valeur!", "#valore!"}
    | {mark.lower() for mark in NA_MARKS}
    | ANSWER_WORDS
)

# Numbers

PERCENT = "%"
# Each may stand before or after a number.
UNITS = (PERCENT, *"$€£¥₹₩₽₺", "R$", "US$", "EUR", "USD", "GBP", "CHF", "zł", "kr.", "kr")
GROUP_MARKS = "' "  # between thousands, besides whichever of . and , is not the decimal mark
# The plain form of each character that looks like one: full-width ASCII, dashes and thin spaces.
LOOKALIKES = {chr(wide): chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)} | dict(
    zip("−–’\u202f\u2009￥", "--'  ¥", strict=True)
)

# Dates, which are matched in lower case

USUAL_FIRST_YEAR = 1950  # of the hundred that two digits stand for, where a column shows nothing else
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_DAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
WEEKDAYS = {
    name[:end]: number for number, name in enumerate(_DAY_NAMES.split(), 1) for end in (3, 4, 5, None)
}
WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_HALF = "[ \u202f]?([ap])\\.? ?m\\.?"  # 9 PM, with a thin space too, and the Spanish 9 p. m.
# Groups: hour, minute, second, a or p, and the zone's sign, hours and minutes.
TIME = (
    rf"(?:,? +(?:at )?|t|:)(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?(?:{_HALF})?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d?)(?::?(\d\d))?)?$"
)
_DAY, _MONTH, _YEAR = r"(\d\d?)(?:st|nd|rd|th|\.)?", r"([a-z]{3,9})\.?", r"(\d{4}|\d\d)"
# Each pattern, with what its groups hold: year, month, day, or _ for a separator. The first to match counts.
# D and M are a day and a month that can change places.
DATE_FORMS = (
    # 1.2.10 is a version, so a short year after points needs two digits in each part.
    (rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/]|\. ?)(\d\d?)\2{_YEAR}", "D_My"),
    (r"(\d{4})([-/]|\. ?)(\d\d?)\2(\d\d?)\.?", "y_md"),
    (r"(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]", "ymd"),
    (rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}", "dmy"),
    (rf"{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}", "mdy"),
    (rf"(\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}", "ymd"),
    (r"((?:19|20)\d\d)-(\d\d)", "ym"),
    (r"(\d\d)/((?:19|20)\d\d)", "my"),
    (rf"{_MONTH}[- ](\d{{4}})", "my"),
)

# Amounts in words, which are matched in any case. See `amounts`.

# What may stand before or after a number that is only a bound, and the step from it to the first value meant.
BOUNDS_BEFORE = {
    **dict.fromkeys((">=", "≥", "<=", "≤", "at least", "at most", "up to"), 0),
    **dict.fromkeys((">", "over", "above", "more than", "greater than", "older than"), 1),
    **dict.fromkeys(("<", "under", "below", "less than", "fewer than", "younger than"), -1),
}
_BEYOND = "more over above older higher greater up less fewer under below younger"
BOUNDS_AFTER = (
    *(f"{joint} {word}" for joint in ("or", "and", "&") for word in _BEYOND.split()),
    *(
        "+",
        "plus",
        "und mehr",
        "oder mehr",
        "o más",
        "y más",
        "ou plus",
        "et plus",
        "ou mais",
        "以上",
        "以下",
    ),
)
# The power of ten that each stands for. Case counts here.
_MAGNITUDES = {"thousand": 3, "lakh": 5, "million": 6, "mn": 6, "crore": 7, "billion": 9, "bn": 9}
_MAGNITUDES |= {"tsd": 3, "mio": 6, "mln": 6, "mrd": 9, "mld": 9}
MULTIPLIERS = {"k": 3, "K": 3, "M": 6, "B": 9, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8} | {
    spelling + end: power
    for word, power in _MAGNITUDES.items()
    for spelling in (word, word.title())
    for end in ("", "." if len(word) <= 3 else "s")
}
MONEY_MULTIPLIERS = MULTIPLIERS | {"m": 6, "b": 9}  # beside a currency sign
# Any word that follows most of a column's numbers is its unit. These are known, so fewer are enough.
_MEASURES = (
    "mg g kg lb oz mm cm m km ft in mi ml l s h ms sec min hr hour day week month yr year °c °f ° kb mb gb"
)
MEASURES = frozenset(_MEASURES.split())
NOT_UNITS = frozenset({"st", "nd", "rd", "th", "am", "pm", *MONTHS})

# Times of day and durations, which are matched in lower case. See `times`.

# Groups: a minus, days, the two or three parts, and a or p.
CLOCK = (
    r"(-?)(?:(\d{1,4}) days?,? )?(\d{1,4}):([0-5]\d)(?::([0-5]\d))?([.,]\d{1,9})?"
    rf"(?:{_HALF}| ?h| ?uhr)?"
)
CLOCK_HOUR = rf"(\d\d?)(?:\.([0-5]\d))?{_HALF}"  # 9am, 9.30 pm
# Groups: hours, minutes and seconds, as in 1h 30min, 14h30 and 45 s.
SPELT_DURATION = (
    r"(?:(\d{1,4}) ?h(?:rs?|ours?)? ?)?(?:(\d{1,4}) ?(?:m(?:ins?|inutes?)?|$) ?)?"
    r"(?:(\d{1,4}) ?s(?:ecs?|econds?)?)?"
)
# In a column's name, these make 1:20 a ratio or a score.
RATIO_WORDS = frozenset({"ratio", "odds", "score", "dilution", "titer", "titre", "scale", "aspect", "verse"})

# Codes for no answer. See `engine.table.no_answer`.

NINES = r"-?(?:9+[6-9]|9{2,}\.9+|8{2,}|7{2,})|-9(?:\.9+)?"  # 99, 998, -9, -999.9, 888
ROUND_CODES = r"-(?:[78]|[2-9]00|10{3,})"  # -8, -200: real values too, so they must lie further out
NO_ANSWER_MARKS = ("-", "--", "---", "–", "—", "-99", "-999")  # among categories
MONEY_WORDS = frozenset({"price", "cost", "fee", "fare", "amount", "charge", "preis", "prix", "precio"})
DATE_WORDS = frozenset({"date", "datetime", "timestamp", "dob", "birthday", "datum", "fecha", "日期"})
# In a column's name, these make a negative number no surprise.
SIGNED_WORDS = frozenset(
    {"balance", "saldo", "profit", "net", "change", "delta", "diff", "difference", "margin", "offset"}
    | {"temp", "temperature", "temperatur", "temperatura"}
)

# Scales of answers, from the lowest step up. Commas part the steps, and bars the spellings of one.

_MIDDLE = "neutral|undecided|neither"


def _two_sided(bad: str, good: str) -> str:
    degrees = ["extremely {0}|completely {0}|totally {0}", "strongly {0}|very {0}|{0} strongly", "mostly {0}"]
    degrees += ["{0}", "moderately {0}|fairly {0}", "somewhat {0}|{0} somewhat|tend to {0}", "slightly {0}"]
    neither = (
        f"neither {one} {joint} {other}"
        for one, other in ((bad, good), (good, bad))
        for joint in ("nor", "or")
    )
    below, above = ([degree.format(word) for degree in degrees] for word in (bad, good))
    return ",".join([*below, "|".join([_MIDDLE, *neither]), *above[::-1]])


SCALES = (
    *(_two_sided(f"dis{good}", good) for good in ("agree", "satisfied", "approve")),
    *(_two_sided(f"un{good}", good) for good in ("likely", "satisfied", "important", "happy", "comfortable")),
    *(_two_sided(f"un{good}", good) for good in ("favorable", "favourable", "favorably", "favourably")),
    _two_sided("difficult", "easy"),
    "none,very low|vlow,low,medium low,medium|med|mid|middle|moderate|average|normal,"
    "medium high,high,very high|vhigh,critical|extreme",
    "very poor|very bad|terrible,poor|bad,below average,fair,average|ok|neutral,above average,"
    "good,very good,excellent",
    "never,almost never,rarely|seldom,occasionally,sometimes,often|frequently,"
    "very often|usually,almost always,always",
    "not at all,slightly|a little,somewhat|moderately,very|a lot|very much,extremely",
    "none,mild,moderate,severe,very severe",
    "very small,small,medium|med,large|big,very large|extra large",
    "muy bajo|muy baja,bajo|baja,medio|media,alto|alta,muy alto|muy alta",
    "muito baixo|muito baixa,baixo|baixa,médio|média,alto|alta,muito alto|muito alta",
    "totalmente en desacuerdo,muy en desacuerdo,en desacuerdo,neutral|ni de acuerdo ni en desacuerdo,"
    "de acuerdo,muy de acuerdo,totalmente de acuerdo",
    "stimme überhaupt nicht zu|stimme gar nicht zu,stimme nicht zu,stimme eher nicht zu,"
    "neutral|teils teils|weder noch,stimme eher zu,stimme zu,stimme voll zu|stimme voll und ganz zu",
    "pas du tout d accord,pas d accord,plutôt pas d accord,neutre,plutôt d accord,d accord,"
    "tout à fait d accord",
    "sehr niedrig,niedrig|gering,mittel,hoch,sehr hoch",
    "très faible,faible|bas,moyen|moyenne,élevé|élevée|haut,très élevé",
    "低,中,高",
)

# Headers, which are matched in lower case

# Under a question that has no options.
HEADER_FILLERS = frozenset(
    {"response", "open-ended response", "antwort", "réponse", "respuesta", "respuesta abierta", "resposta"}
)
# The first cell of a row of notes between the names and the data.
NOTE_LABELS = (
    r"(?:units?(?: of \w+)?|frequency|no\.? (?:of )?obs\w*|description|source|multiplier|scale|currency"
    r"|(?:data|series) (?:type|id|start|end)|publication date|collection month)[.:]?"
)

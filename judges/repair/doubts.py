"""Find the words that deny, hedge or change what follows them. What stands beside one is never taken for the answer."""

import re

_ENGLISH = (
    r"n['’]t\b|\b(?:no|not|non|never|nor|neither|none|nothing|without|except\w*|exclud\w+|cannot|unless|if|whether|or|but"
    r"|versus|vs|than|instead|opposite|other|another|alternat\w+|else|also|second|next|least|previous\w*|former\w*|old"
    r"|earlier|original\w*|initial\w*|draft|example|eg|wrong|incorrect|invalid|false|bad|worst|mistake\w*|error|reject\w*"
    r"|avoid\w*|discard\w*|ruled|eliminat\w+|ignor\w+|unlikely|maybe|perhaps|possibl\w+|might|could|guess\w*|unsure"
    r"|uncertain|unclear|doubt\w*|minus|negative|over|under|above|below|about|around|approx\w*|nearly|almost|half|twice"
    r"|runner|unrelated|irrelevant|inapplicable|unsuitable|fallback|backup|disregard\w*|omit\w*|less|at most|up to)\b"
)
# For each language: not, without, or, wrong, perhaps, example. A star stands for any ending.
_WORDS = (
    "ni sin nunca salvo incorrect* incorret* errad* errón* quizá* ejemplo não sem talvez exemplo",
    "pas ne ou sauf sans faux fausse mauvais* peut-être exemple senza oppure sbagliat* errat* forse esempio",
    "nicht kein* ohne oder falsch* vielleicht beispiel* niet geen zonder fout* onjuist* misschien voorbeeld",
    "inte ikke utan uden uten eller fel forkert feil kanske måske kanskje exempel eksempel ei tai väärä ehkä esimerkki",
    "nie bez lub albo błęd* może przykład není nebo špatn* nesprávn* možná příklad nem vagy hibás rossz talán példa",
    "nu fără sau greșit poate exemplu değil* hayır veya yanlış hatalı belki örnek hariç",
    "tidak bukan tanpa atau salah mungkin contoh không hoặc sai",
    "hindi mali maling si sio siyo hapana baya kosa au labda",
    "nije ili pogreš* netoč* netač* napač* možda alebo zlá грешен грешна väär* virheelli* felaktig* helytelen téves",
    "не нет ні без кроме крім или або невер* невір* неправильн* ошиб* помилк* возможно можливо может наверное",
    "пример например приклад όχι δεν χωρίς ή λάθος λανθασμέν* ίσως παράδειγμα",
    "لا ليس* غير بدون أو خطأ الخطأ خاطئ* الخاطئ* ربما مثال نه نیست یا اشتباه غلط شاید نہیں",
    "לא אין אינ* בלי או שגוי* השגוי* אולי דוגמה",
)
# These scripts have no spaces, join their endings, or end words on marks that `\b` takes for no letters.
_PARTS_OF_WORDS = (
    "不 非 没 沒 无 無 未 否 勿 或 错 錯 误 誤 除 可能 也许 也許 大概 大约 大約 似乎 如果 例 其他 另 之前 拒 负 負",
    "ない なく ません 以外 違 または かも たぶん 多分 おそらく",
    "아니 아닌 아님 아닙 않 없 오답 틀린 잘못 또는 아마 예시 제외",
    "ไม่ หรือ ผิด อาจ ตัวอย่าง ยกเว้น नहीं गलत ग़लत शायद उदाहरण बिना নয় ভুল হয়তো",
)


def any_word(words: tuple[str, ...], parts_of_words: tuple[str, ...]) -> re.Pattern[str]:
    """Each text holds several, with spaces between them."""
    return re.compile(rf"\b(?:{_any_of(words)})\b|{_any_of(parts_of_words)}", re.IGNORECASE)


def _any_of(lines: tuple[str, ...]) -> str:
    return "|".join(" ".join(lines).split()).replace("*", r"\w*")


DOUBT = re.compile(f"{_ENGLISH}|{any_word(_WORDS, _PARTS_OF_WORDS).pattern}", re.IGNORECASE)

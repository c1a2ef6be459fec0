"""Find the words that announce an answer, as in `Category: billing`.

An unknown word before a colon may mean "not". So a language belongs here only if `doubts.py` has its denials.
"""

from judges.repair.doubts import any_word

# For each language: answer, result, category, label, and what an office asks for. A star stands for any ending.
_WORDS = (
    "answer ans response reply result output solution conclusion verdict decision prediction predicted choice option",
    "selected chosen final correct assistant value category class classification label* tag* type kind group topic",
    "subject theme intent intention sentiment emotion tone polarity rating score grade level priority urgency severity",
    "risk status state outcome action recommendation assessment evaluation judgement judgment diagnosis reason cause",
    "queue team department route routing routed assigned assignee owner destination ticket issue request language",
    "translation name title author sender recipient customer client supplier vendor merchant company",
    "organisation organization person entity product item brand model colour color size",
    "total sum amount price cost balance tax vat currency",
    "quantity count number id code reference invoice order account iban date deadline due year month day time duration",
    "age address city country capital location region postcode email phone url word letter keyword genre domain field",
    "respuesta resposta resultado categor* clasificación classificação etiqueta rótulo tipo clase intención intenção",
    "sentimiento sentimento prioridad* estado departamento cola fila importe valor fecha data nombre nome idioma",
    "réponse résultat catégorie classe étiquette priorité statut service montant nom langue risposta risultato",
    "classificazione etichetta priorità stato reparto totale importo",
    "antwort ergebnis lösung kategor* klasse klassifi* typ priorität abteilung warteschlange stimmung absicht",
    "betrag gesamtbetrag summe datum sprache antwoord resultaat afdeling prioriteit bedrag totaal naam",
    "svar svaret resultat etikett vastaus tulos luokka odpowiedź wynik etykieta kwota odpověď odpoveď výsledek",
    "válasz eredmény kategória răspuns* rezultat* odgovor cevap cevabı yanıt sonuç etiket sınıf toplam tutar tarih",
    "jawaban* jawapan hasil jumlah jibu sagot",
    "ответ результат итог итого категория класс метка тип сумма дата відповідь категорія отговор",
    "απάντηση αποτέλεσμα κατηγορία",
    "الإجابة الاجابة إجابة الجواب جواب النتيجة التصنيف الفئة پاسخ نتیجه תשובה התשובה תוצאה קטגוריה סיווג",
)
# These scripts have no spaces, or end words on marks that `\b` takes for no letters. Vietnamese words have two parts.
_PARTS_OF_WORDS = (
    "答 结果 結果 结论 結論 类别 類別 分类 分類 类型 類型 标签 標籤 意图 意圖 情感",
    "输出 輸出 部门 部門 金额 金額 总计 合計 日期 日付",
    "正解 判定 カテゴリ ラベル 種類 답 결과 분류 카테고리 유형 라벨",
    "คำตอบ ผลลัพธ์ หมวดหมู่ ประเภท उत्तर जवाब परिणाम श्रेणी উত্তর",
    r"đáp\sán trả\slời kết\squả phân\sloại danh\smục nhãn",
)

HEADING = any_word(_WORDS, _PARTS_OF_WORDS)

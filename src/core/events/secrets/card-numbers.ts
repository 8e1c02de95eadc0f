/** Digits in one piece, or grouped as on a card, that are no part of a word, a path, a decimal or a longer number. */
const DIGITS =
  /[2-6]\d{3}(?<!(?:[\w/#+-]|\d[. ])(?<!\\[nrt])\d{4})(?:\d{10,15}|([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![\w-]|\.\d)/g;
/** The first digits and the lengths of Visa, Mastercard, American Express, Diners, JCB, Discover and UnionPay. */
const ISSUED =
  /^(?:4\d{15}|(?:5[1-5]|2[3-6]|22(?=[2-9])|27(?=[0-2])|35|6[245]|60(?=11))\d{14}|3[47]\d{13}|3[068]\d{12})$/;
const ID_LABEL =
  /(?:(?:\b|_)(?:id|ID|Id)s?|[a-z]I[dD]s?|\b(?:[Oo]rder|[Tt]racking|[Ii]nvoice|[Rr]ef)(?:[ _]?[Nn]umber)?)\W{0,8}$/;
const CARD_LABEL = /card|(?:^|[-_])(?:pan$|cc)|^number$/i;

/** One id in ten passes the Luhn check by chance, so a number that is labelled as an id is none of a card. */
export function isIdLabel(before: string): boolean {
  return ID_LABEL.test(before);
}

/** A long number in JSON is most often an id or a count, so it is taken for a card only under a card's name. */
export function isCardField(name: string, value: number): boolean {
  return isCardNumber(String(value)) && CARD_LABEL.test(name) && !isIdLabel(name);
}

export function maskCardNumbers(text: string, mask: string): string {
  if (text.search(DIGITS) === -1) return text;
  return text.replace(DIGITS, (written: string, _separator: unknown, index: number) => {
    const isCard = isCardNumber(written.replace(/\D/g, ""));
    return isCard && !isIdLabel(text.slice(Math.max(0, index - 30), index)) ? mask : written;
  });
}

function isCardNumber(digits: string): boolean {
  return ISSUED.test(digits) && passesLuhn(digits);
}

function passesLuhn(digits: string): boolean {
  const terms = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return terms.reduce((sum, term) => sum + (term > 9 ? term - 9 : term), 0) % 10 === 0;
}

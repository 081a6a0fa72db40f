// What the text box holds until the user writes in it, by language.

export const SAMPLES = {
  en: "Good evening! Your table for two is ready at 7:30, and the tasting menu is $48 tonight.",
  de: "Guten Abend! Ihr Tisch für zwei Personen ist jetzt frei.",
  es: "¡Buenas noches! Su mesa para dos ya está lista.",
  fr: "Bonsoir ! Votre table pour deux est prête.",
  hi: "नमस्ते! आपकी मेज़ तैयार है।",
  it: "Buonasera! Il vostro tavolo per due è pronto.",
  ja: "こんばんは。お席のご用意ができました。",
  pt: "Boa noite! A sua mesa para dois está pronta.",
  zh: "晚上好！您的座位已经准备好了。",
};

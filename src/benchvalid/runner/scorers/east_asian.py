"""How Chinese, Japanese and Korean replies state an answer. Each pattern joins an English one of the same purpose."""

_FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(ord("！"), ord("～") + 1)}
_PUNCTUATION = {"，": ", ", "。": ". ", "\u3000": " ", "【": "[", "】": "]", "〔": "[", "〕": "]"}
_PUNCTUATION |= dict.fromkeys("「」『』", '"')
TO_ASCII = _FULL_WIDTH | {ord(mark): written for mark, written in _PUNCTUATION.items()}
"""For `str.translate`."""

LETTER = r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
"""Such a letter may touch a label or a number without making a word with it."""

_IS = r"(?:应该|應該|应当|应|應|就)? (?:是(?!否)|为|為)"
ANSWER = rf"""(?x:
    (?<![不误誤错錯오]) (?<![误誤错錯]的)  # Not 'the wrong answer'.
    (?: 答案 \ ? (?: [:\]] | {_IS} :? )
      | (?:答え|正解|正答|答案) \ ? (?: [:\]] | は [、:]? )
      | (?:정답|(?<!{LETTER})답) \ ? (?: [:\]] | 은 :? )
    )
)"""
CHOOSING = rf"""(?x:
    (?: (?<!{LETTER}) | 故 | 所以 | 因此 | 答案 | [本此][题題] | 我 )  # No negation comes between these and 'choose'.
      (?:应该|應該|应|應|会|會)? [选選] [择擇]? (?![项項]) :?
    | (?<!不) (?:正[确確]|最佳|最合[适適]|最恰[当當]) 的? (?:选项|選項) \ ? (?: : | {_IS} :? )
    | 最符合[题題]意的 {_IS} | 我(?:认为|認為|觉得|覺得) {_IS}
    | (?<!{LETTER}) (?:答案|正解|정답) (?= \ ? [A-Z] [.\ ]* (?:\n|$) )  # Without a colon, the label must end the line.
    | (?:正しい|最も適切な) (?:選択肢|もの|の) は [、:]?
    | (?:올바른|옳은|가장\ 적절한) \ (?:선택지는|것은)
    | (?<!{LETTER}) (?:答|回答|解答|답변) \ ? (?: : | は )  # These may head a whole solution.
)"""
CORRECTION = rf"(?x: (?<!\w) (?:不对|不對|等等|更正|いや|訂正|아니요?) [\s,、:.!]+ (?:{_IS})? )"
CONCLUDING = (
    rf"(?x: (?:所以|因此|故) (?:{_IS})? | (?<!{LETTER}) {_IS} | (?:よって|したがって) 、? | 따라서 | 그러므로 )"
)
SUPPOSING = "如果|假设|假設|假如|若(?!干)|是否|もし|仮に|만약|만일"

OPTION = "(?:选项|選項|選択肢|선택지)"
"""Before a label."""
_COUNTER = r"""(?x: ["”')\]]*+ \ ? (?:选项|選項|[项項番번])? )"""
"""After a label."""
_COPULA = "(?:です|である|だ|でしょう|[とに]な(?:ります|る)|だと思います|입니다|이다|이에요|예요|임)"
CLOSING_COPULA = r" ?(?:です|である|입니다)[.!]?\Z"
"""The 'is' of 'the answer is', which comes last. The shorter forms also end ordinary words."""
_STOP = r"(?=\ ?(?:[.!,;:(\n]|$))"
AFFIRMED = rf"(?x: {_COUNTER} \ ? {_COPULA}? {_STOP} )"
"""What may follow an option up to the end of its clause. A negation would come here, so nothing else may."""
PRAISE = rf"""(?x: {_COUNTER} \ ?
    (?: 才? [是为為]? (?:正[确確]|[对對]) 的? (?:答案|选项|選項)? | 最?符合[题題]意
      | が (?:正解|正答|正しい|答え|最も適切) {_COPULA}? | を (?:選びます|選ぶ|選択します)
      | [이가] \ (?: 정답 {_COPULA}? | 맞습니다 | 맞다 | 옳습니다 | 옳다 | 가장\ 적절(?:합니다|하다) )
      | [을를] \ 선택합니다
    ) {_STOP}
)"""
JOINED = rf"""(?x: {_COUNTER} [,、]? \ ?
    (?: 、 | 或者?是? | [还還]是 | 以?及 | [和与與]
      | または | あるいは | もしくは | および | [かとや・]
      | 또는 | 혹은 | 및 | 이?나 | [와과] )
    [、\ ]?
)"""
REJECTED = rf"""(?x: {_COUNTER} \ ?
    (?:(?!因){LETTER}\ ?){{0,6}}?  # A few letters, but no 'because',
    (?: 不是 | 不[对對] | 不正 | 不符 | [错錯誤]  # and then a denial,
      | では | じゃ | 間違 | 以外
      | 아니 | 아닙 | 아닌 | 틀 | 오답
      | 的[话話] | なら | 라면 | [吗嗎] | ですか | 까 )  # a condition or a question.
)"""

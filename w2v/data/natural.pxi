# The part of split="natural" that needs context: apostrophes, numbers, codes, links and emoji.
# It works on a run, which is the entries of the characters between two that no word can hold.
# A run ends with an entry of 0, so every loop stops there. docs/methods.md states the rule.

cdef inline uint32_t code_of(const uint32_t* c) noexcept nogil:
    return c[0] & CODE


cdef inline int kind_of(const uint32_t* c) noexcept nogil:
    return c[0] >> KIND_SHIFT & 0xF


cdef inline bint starts_word(const uint32_t* c) noexcept nogil:
    return kind_of(c) >= LETTER


cdef inline bint in_word(const uint32_t* c) noexcept nogil:
    return kind_of(c) >= ATTACHED


cdef inline bint is_spaced(const uint32_t* c) noexcept nogil:
    """Tell whether this is part of a word, in a script that has spaces between words."""
    return in_word(c) and not c[0] >> WEIGHT_SHIFT & 3


cdef inline bint is_one_of(const uint32_t* c, const char* choices) noexcept nogil:
    while choices[0] and <uint32_t> choices[0] != code_of(c):
        choices += 1
    return choices[0] != 0


cdef inline bint begins(const uint32_t* c, const char* text) noexcept nogil:
    while text[0] and <uint32_t> text[0] == code_of(c):
        c, text = c + 1, text + 1
    return text[0] == 0


cdef inline uint8_t* put(const uint32_t* c, const uint32_t* end, uint8_t* out) noexcept nogil:
    cdef uint32_t code
    cdef int width
    while c < end:
        code = code_of(c)
        if code < 0x80:
            out[0] = code
            out += 1
        else:
            width = 2 + (code >= 0x800) + (code >= 0x10000)
            encode(code, width, out)
            out += width
        c += 1
    return out


cdef inline const uint32_t* piece_end(const uint32_t* c, bint* has_digit) noexcept nogil:
    """Pass letters, marks and digits, and the zero-width joiners between them."""
    has_digit[0] = False
    while in_word(c) or kind_of(c) == JOINER and in_word(c + 1):
        has_digit[0] |= kind_of(c) == DIGIT
        c += 1
    return c


cdef inline bint apostrophe_joins(
    const uint32_t* head, const uint32_t* tail, const uint32_t* end
) noexcept nogil:
    """Most apostrophes mark off a word that also stands alone: dog's, l'eau, Ankara'da."""
    if kind_of(tail) == BOUND_LETTER:
        return True
    if end - tail == 1 and is_one_of(tail, b"sdmt"):
        return code_of(tail) != c"s"
    if end - tail == 2 and (begins(tail, b"ll") or begins(tail, b"re") or begins(tail, b"ve")):
        return True
    if end - tail == 3 and begins(tail, b"hui"):
        return True
    return tail - head <= 3 and is_one_of(tail - 2, b"aeioy")  # o'clock, ma'am


cdef inline const uint32_t* host_end(const uint32_t* c) noexcept nogil:
    while c"a" <= code_of(c) <= c"z" or c"0" <= code_of(c) <= c"9":
        c += 1
    return c


cdef inline bint starts_link(const uint32_t* c) noexcept nogil:
    """Look for https://, for www., or for a host and a slash, as in t.co/."""
    cdef const uint32_t* end = host_end(c)
    cdef int _
    if end > c and begins(end, b"://") or begins(c, b"www.") and is_spaced(c + 4):
        return True
    for _ in range(3):
        if end == c or code_of(end) != c".":
            break
        c = end + 1
        end = host_end(c)
        if code_of(end) == c"/":
            return end - c >= 2 and kind_of(c) != DIGIT
    return False


cdef inline const uint32_t* link_end(const uint32_t* c) noexcept nogil:
    """Punctuation at the end, other than a slash, belongs to the sentence."""
    cdef const uint32_t* end = c
    while is_spaced(c) or kind_of(c) in (SIGN, JOINT, JOINER):
        c += 1
        if in_word(c - 1) or code_of(c - 1) == c"/":
            end = c
    return end


cdef inline const uint32_t* emoji_end(const uint32_t* c) noexcept nogil:
    if kind_of(c) == FLAG_LETTER:
        return c + 1 + (kind_of(c + 1) == FLAG_LETTER)
    c += 1
    while True:
        if kind_of(c) == MODIFIER or 0x1F3FB <= code_of(c) <= 0x1F3FF:  # or a skin tone
            c += 1
        elif code_of(c) == ZERO_WIDTH_JOINER and kind_of(c + 1) == EMOJI:
            c += 2
        else:
            return c


cdef inline const uint32_t* put_words(const uint32_t* head, uint8_t** out) noexcept nogil:
    """Write a word, or all the words that hyphens chain to it, and return where they end."""
    cdef uint8_t* written = out[0]
    cdef const uint32_t* first = head
    cdef const uint32_t* end
    cdef bint head_digit, tail_digit, is_code, joins, has_hyphen = False
    cdef const uint32_t* joint = piece_end(head, &head_digit)
    is_code = head_digit
    while kind_of(joint) == JOINT and starts_word(joint + 1):
        if not (is_spaced(joint - 1) and is_spaced(joint + 1)):
            break
        end = piece_end(joint + 1, &tail_digit)
        if code_of(joint) == c"-":
            joins = has_hyphen = True
        elif kind_of(joint - 1) == DIGIT and kind_of(joint + 1) == DIGIT:
            joins = True
        elif code_of(joint) == c".":  # an abbreviation: U.S, Ph.D
            joins = end - head <= 4 and not (head_digit or tail_digit)
        else:
            joins = code_of(joint) == c"'" and apostrophe_joins(head, joint + 1, end)
        if not joins:
            break
        head, joint, head_digit = joint + 1, end, tail_digit
        is_code |= tail_digit
    out[0] = put(first, joint, written)
    while has_hyphen and not is_code and written < out[0]:
        if written[0] == c"-":
            written[0] = SPACE
        written += 1
    return joint


cdef uint8_t* put_run(const uint32_t* c, uint8_t* out) noexcept nogil:
    """Write the words of a run, each followed by a space."""
    cdef const uint32_t* end
    while c[0]:
        if kind_of(c) in (EMOJI, FLAG_LETTER):
            end = emoji_end(c)
            out = put(c, end, out)
        elif not starts_word(c):
            c += 1
            continue
        elif starts_link(c):
            end = link_end(c)
            out = put(c, end, out)
        else:
            end = put_words(c, &out)
        out[0] = SPACE
        out, c = out + 1, end
    return out

//! Numbers, characters and strings, which each dialect reads in its own way.

use std::borrow::Cow;

use rvkit_isa::Operand;
use rvkit_isa::Xlen;
use rvkit_isa::dialect::Escapes;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use super::lookalike;

/// The value of digits with any `0x` or `0b` prefix. A leading 0 is left to the caller.
#[inline]
pub(super) fn parse_number(word: &[u8]) -> Option<u64> {
    match word {
        [b'0', b'x' | b'X', digits @ ..] => parse_digits(digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => parse_digits(digits, 2),
        _ => parse_digits(word, 10),
    }
}

#[inline]
pub(super) fn parse_digits(digits: &[u8], radix: u32) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0u64, |value, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

/// The escapes that C and Java share.
fn common_escape(letter: u8) -> Option<u8> {
    Some(match letter {
        b'n' => b'\n',
        b't' => b'\t',
        b'r' => b'\r',
        b'b' => 0x08,
        b'f' => 0x0c,
        b'\\' | b'"' | b'\'' => letter,
        _ => return None,
    })
}

impl Assembler<'_, '_> {
    /// The number that was just read as `word`.
    #[inline]
    pub fn number(&mut self, cursor: &Cursor, word: &[u8]) -> Parsed<i64> {
        let start = cursor.at - word.len();
        let value = match word {
            [b'0', b'0'..=b'9', ..] => self.number_after_zero(cursor, word)?,
            _ => parse_number(word),
        };
        value.map(|value| value as i64).ok_or_else(|| self.not_a_number(cursor, start, word))
    }

    #[cold]
    fn number_after_zero(&mut self, cursor: &Cursor, word: &[u8]) -> Parsed<Option<u64>> {
        let (octal, decimal) = (parse_digits(word, 8), parse_digits(word, 10));
        let is_decimal = !self.syntax.leading_zero_is_octal;
        if let (Some(octal), Some(decimal)) = (octal, decimal)
            && octal != decimal
        {
            let readings = [
                format!("GNU as and RARS read octal: {octal}"),
                format!("Venus and Ripes read decimal: {decimal}"),
            ];
            let value = if is_decimal { decimal } else { octal };
            let surprise =
                self.dialect.is_teaching().then(|| format!("with its leading 0, this is {value}"));
            self.ambiguous(
                cursor,
                cursor.at - word.len(),
                [&readings[0], &readings[1]],
                surprise.as_deref(),
            )?;
        }
        Ok(if is_decimal { decimal } else { octal })
    }

    /// `number`, or if it is written as a pattern of 12 bits with the highest set, what that means.
    pub fn wrap_bit_pattern(
        &mut self,
        cursor: &Cursor,
        start: usize,
        number: i64,
        operand: Operand,
    ) -> i64 {
        let text = cursor.text[start..].trim_ascii_start();
        let is_pattern = matches!(text, [b'0', b'x' | b'X' | b'b' | b'B', ..])
            && matches!(operand, Operand::Imm12 | Operand::LoadAddress | Operand::StoreAddress);
        if !is_pattern || !(0x800..=0xfff).contains(&number) {
            return number;
        }
        let signed = number - 0x1000;
        self.warn(cursor, start, format!("the 12 bits are signed, so this is {signed}"));
        signed
    }

    /// The value of an instruction's operand from `start`, which GNU as would read as `number`.
    #[inline]
    pub fn operand_value(&mut self, cursor: &Cursor, start: usize, number: i64) -> Parsed<i64> {
        let may_differ = self.width.xlen == Xlen::Rv64 && self.syntax.short_hex_is_signed;
        if may_differ { self.extend_short_hex(cursor, start, number) } else { Ok(number) }
    }

    /// `number` with the sign of a word, if the text from `start` is eight hexadecimal digits.
    pub fn extend_short_hex(&mut self, cursor: &Cursor, start: usize, number: i64) -> Parsed<i64> {
        match cursor.text[cursor.since(start)].trim_ascii_start() {
            [b'0', b'x' | b'X', digits @ ..]
                if digits.len() == 8 && parse_digits(digits, 16) >= Some(1 << 31) =>
            {
                let readings = ["GNU as reads a positive number", "RARS extends its sign"];
                self.ambiguous(cursor, start, readings, None)?;
                Ok((number as i32).into())
            }
            _ => Ok(number),
        }
    }

    /// character = "'" (byte | escape) ["'"]
    pub fn character(&mut self, cursor: &mut Cursor) -> Parsed<i64> {
        let start = cursor.at;
        cursor.skip_literal();
        let body = &cursor.text[start + 1..cursor.at];
        let body =
            body.strip_suffix(b"'").filter(|&body| !matches!(body, b"" | b"\\")).unwrap_or(body);
        let value = match *body {
            [b'\\', b'0'] => {
                let is_digit = self.syntax.escaped_zero_is_digit;
                let surprise =
                    is_digit.then_some("`'\\0'` is 48 here; write `0` for the NUL character");
                let readings = [
                    "GNU as reads the digit `0`, which is 48",
                    "RARS reads the NUL character, which is 0",
                ];
                self.ambiguous(cursor, start, readings, surprise)?;
                Some(if is_digit { 48 } else { 0 })
            }
            [b'\\', letter] => Some(common_escape(letter).unwrap_or(letter).into()),
            [b'\\', ref digits @ ..] if digits.len() == 3 => parse_digits(digits, 8),
            _ => {
                let mut characters = str::from_utf8(body).unwrap_or_default().chars();
                characters.next().filter(|_| characters.next().is_none()).map(u64::from)
            }
        };
        let message = "single quotes hold one character; a string has double quotes";
        let is_whole = !cursor.peek().is_ascii_alphabetic();
        value
            .filter(|_| is_whole)
            .map(|value| value as i64)
            .ok_or_else(|| self.error(cursor, start, message).into())
    }

    /// string = '"' {byte | escape} '"'
    pub fn string<'t>(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Cow<'t, [u8]>> {
        if cursor.skip_separator() != b'"' {
            return Err(self.unexpected(cursor, "a string in double quotes"));
        }
        let start = cursor.at;
        cursor.at += 1;
        let is_plain = |byte| !matches!(byte, b'"' | b'\\' | b'\n');
        let mut bytes = Cow::Borrowed(cursor.take_while(is_plain));
        loop {
            match (cursor.peek(), cursor.peek_at(1)) {
                (b'"', _) => {
                    cursor.at += 1;
                    return Ok(bytes);
                }
                (b'\n', _) | (_, b'\n') => {
                    return self.fail(cursor, start, "this string has no closing quote");
                }
                _ => self.escape(cursor, bytes.to_mut())?,
            }
            bytes.to_mut().extend_from_slice(cursor.take_while(is_plain));
        }
    }

    fn escape(&mut self, cursor: &mut Cursor, bytes: &mut Vec<u8>) -> Parsed<()> {
        let (start, letter) = (cursor.at, cursor.peek_at(1));
        cursor.at += 2;
        let escapes = self.syntax.escapes;
        let stays = matches!(escapes, Escapes::Only(letters) if !letters.contains(&letter));
        if let Some(byte) = common_escape(letter).filter(|_| !stays) {
            bytes.push(byte);
            return Ok(());
        }
        let after = cursor.rest();
        let run = |most, radix| {
            after.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count()
        };
        let code_point =
            after.get(..4).and_then(|digits| char::from_u32(parse_digits(digits, 16)? as u32));
        let is_like_c = escapes == Escapes::C;
        let kept;
        let mut surprise = None;
        match (letter, code_point) {
            _ if stays => {
                bytes.extend([b'\\', letter]);
                let tool = self.dialect.tool();
                kept = format!("{tool} has no such escape, so the backslash stays in the string");
                surprise = Some(kept.as_str());
            }
            (b'u', Some(character)) if escapes == Escapes::Java => {
                bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                cursor.at += 4;
            }
            (b'0'..=b'7', _) if is_like_c => {
                cursor.at += run(2, 8);
                bytes.push(parse_digits(&cursor.text[start + 1..cursor.at], 8).unwrap_or(0) as u8);
            }
            (b'x' | b'X', _) if is_like_c => {
                let digits = &after[..run(usize::MAX, 16)];
                cursor.at += digits.len();
                bytes
                    .push(parse_digits(&digits[digits.len().saturating_sub(2)..], 16).unwrap_or(0)
                        as u8);
            }
            (b'v', _) if is_like_c => bytes.push(0x0b),
            (b'0', _) => {
                bytes.push(0);
                surprise = (run(1, 8) > 0)
                    .then_some("RARS has no octal escapes, so this is NUL and then digits");
            }
            _ => {
                bytes.push(letter);
                surprise = Some("there is no such escape here, so the backslash is dropped");
            }
        }
        let readings = [
            "GNU as has `\\0`, `\\101` and `\\x41`",
            "RARS has `\\0` and `\\u0041`, and Venus keeps all of them as they are typed",
        ];
        self.ambiguous(cursor, start, readings, surprise)
    }

    /// A symbol's or a section's name, bare or in quotes.
    pub fn name<'t>(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Cow<'t, [u8]>> {
        let before = *cursor;
        let name = match cursor.skip_separator() {
            b'"' => self.string(cursor)?,
            b'0'..=b'9' => return Err(self.unexpected(cursor, "a name")),
            _ => {
                let (before, word) = (*cursor, cursor.word());
                if !word.is_ascii() && lookalike::find(&String::from_utf8_lossy(word)).is_some() {
                    return Err(self.unexpected(&before, "a name or a number"));
                }
                Cow::Borrowed(word)
            }
        };
        if name.is_empty() || name.contains(&0) {
            Err(self.unexpected(&before, "a name"))
        } else {
            Ok(name)
        }
    }
}

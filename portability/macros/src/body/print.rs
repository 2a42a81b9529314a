//! `println!` and its kin, as a call that hands over the message's pieces.

use spelt_codegen::format::{Spec, Style, text_pieces};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Result, Token};

use crate::{generated, refuse};

const FORMS: &str = "portable code formats `{}` or `{name}`, with an optional `:`, width, \
                     `.precision`, and one of `?`, `e` and `x`";

/// What follows the colon of a placeholder.
fn spec_of(text: &str, is_error: bool) -> Option<Spec> {
    let style = match text.chars().last() {
        Some('?') => Style::Debug,
        Some('e') => Style::Exponent,
        Some('x') => Style::Hexadecimal,
        _ => Style::Display,
    };
    let numbers = &text[..text.len() - usize::from(style != Style::Display)];
    let (width, precision) = match numbers.split_once('.') {
        Some((width, digits)) => (width, Some(digits.parse().ok().filter(|&n| n < u8::MAX)?)),
        None => (numbers, None),
    };
    // A leading zero or sign would be a flag.
    let is_plain = !width.starts_with(['0', '+']);
    let width = if width.is_empty() { 0 } else { width.parse().ok()? };
    is_plain.then_some(Spec { style, width, precision, is_error })
}

pub(super) fn expand(name: &str, call: &syn::Macro) -> Result<Expr> {
    let (span, is_error) = (call.span(), name.starts_with('e'));
    let mut arguments =
        call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter();
    let format = match arguments.next() {
        None => LitStr::new("", span),
        Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(format), .. })) => format,
        Some(other) => return refuse(other, "the format must be a string literal"),
    };
    let whole = format.value() + if name.ends_with("ln") { "\n" } else { "" };

    let (mut pieces, mut text, mut rest) = (Vec::new(), String::new(), whole.as_str());
    let as_pieces = |text: &str| {
        let pieces = text_pieces(text, is_error).into_iter();
        pieces.map(|[spec, bytes]| generated!(span => [#spec, #bytes]))
    };
    while let Some(brace) = rest.find(['{', '}']) {
        let (sign, after) = rest[brace..].split_at(1);
        text += &rest[..brace];
        if let Some(after) = after.strip_prefix(sign) {
            (text, rest) = (text + sign, after);
            continue;
        }
        let Some((inside, after)) = after.split_once('}').filter(|_| sign == "{") else {
            return refuse(
                &format,
                "this format has a brace with no partner; double it to print it",
            );
        };
        let (variable, spec) = inside.split_once(':').unwrap_or((inside, ""));
        let Some(spec) = spec_of(spec, is_error).map(Spec::word) else {
            return refuse(&format, FORMS);
        };
        let value = if variable.is_empty() {
            let Some(value) = arguments.next() else {
                return refuse(&format, "this format has more placeholders than arguments");
            };
            value
        } else {
            let Ok(mut variable) = syn::parse_str::<Ident>(variable) else {
                return refuse(&format, FORMS);
            };
            variable.set_span(format.span());
            syn::parse_quote!(#variable)
        };
        pieces.extend(as_pieces(&std::mem::take(&mut text)));
        pieces.push(generated!(value.span() => ::spelt::__private::printed(#spec, #value)));
        rest = after;
    }
    pieces.extend(as_pieces(&(text + rest)));
    if let Some(spare) = arguments.next() {
        return refuse(spare, "the format has no `{}` for this argument");
    }
    syn::parse2(match pieces.is_empty() {
        true => generated!(span => ()),
        false => generated!(span => ::spelt::__private::print([#(#pieces),*])),
    })
}

//! The standard macros that portable code may call. Others cannot be expanded from here.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use spelt_codegen::syntax;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Result, Token};

use super::Body;
use super::expr::last_name;
use crate::{generated, refuse, static_name};

/// The message among a macro's remaining arguments.
fn message(arguments: &[Expr], default: String) -> Result<String> {
    match arguments {
        [] => Ok(default),
        [Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })]
            if !text.value().contains('{') =>
        {
            Ok(text.value())
        }
        _ => refuse(
            quote!(#(#arguments),*),
            "a message in portable code is one string, with nothing to format",
        ),
    }
}

fn expand_matches(input: ParseStream) -> Result<Expr> {
    let subject: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
    let guard: Option<Expr> =
        input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
    let guard = guard.iter();
    input.parse::<Option<Token![,]>>()?;
    syn::parse2(
        generated!(subject.span() => (match #subject { #pattern #(if #guard)* => true, _ => false })),
    )
}

/// `if !condition { panic!(..) }`.
fn expand_assertion(name: &str, call: &syn::Macro) -> Result<Expr> {
    let arguments: Vec<Expr> =
        call.parse_body_with(Punctuated::<_, Token![,]>::parse_terminated)?.into_iter().collect();
    let (condition, rest): (TokenStream, _) = match (name, &arguments[..]) {
        ("assert", [condition, rest @ ..]) => (condition.to_token_stream(), rest),
        ("assert_eq", [a, b, rest @ ..]) => (quote!((#a) == (#b)), rest),
        ("assert_ne", [a, b, rest @ ..]) => (quote!((#a) != (#b)), rest),
        _ => return refuse(call, "this assertion lacks an argument"),
    };
    let text = condition.to_string().replace('{', "(").replace('}', ")");
    let message = message(rest, format!("assertion failed: {text}"))?;
    syn::parse2(generated!(call.span() => if (#condition) {} else { panic!(#message) }))
}

impl Body {
    pub(super) fn macro_call(&mut self, expr: &mut Expr) -> Result<syntax::Expr> {
        let Expr::Macro(syn::ExprMacro { mac: call, .. }) = expr else {
            unreachable!("called on macros")
        };
        let (span, name) = (call.span(), last_name(&call.path).to_string());
        *expr = match name.as_str() {
            "matches" => expand_matches.parse2(call.tokens.clone())?,
            "assert" | "assert_eq" | "assert_ne" => expand_assertion(&name, call)?,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assertion = expand_assertion(name.trim_start_matches("debug_"), call)?;
                syn::parse2(
                    generated!(span => if const { ::core::cfg!(debug_assertions) } { #assertion }),
                )?
            }
            "panic" | "unreachable" => {
                let arguments: Vec<Expr> = call
                    .parse_body_with(Punctuated::<_, Token![,]>::parse_terminated)?
                    .into_iter()
                    .collect();
                let default =
                    if name == "panic" { "explicit panic" } else { "entered unreachable code" };
                let message = message(&arguments, default.to_owned())?;
                *expr = Expr::Verbatim(generated!(span => ::spelt::__private::fail(#message)));
                return Ok(syntax::Expr::Fail(static_name(message)));
            }
            "print" | "println" | "eprint" | "eprintln" => super::print::expand(&name, call)?,
            "parallel_for" | "parallel_reduce" | "parallel_scan" => {
                return refuse(
                    &call.path,
                    "a kernel cannot launch another; use a `for` loop, or the phases of a team",
                );
            }
            _ => {
                return refuse(
                    &call.path,
                    "portable code can call only `assert!`, `println!` and their kin, `panic!`, `unreachable!` and `matches!`; \
                     make this a `#[portable]` function, or call it outside the kernel",
                );
            }
        };
        self.expr(expr)
    }
}

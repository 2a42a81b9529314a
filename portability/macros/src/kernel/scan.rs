//! `parallel_scan!`: its two closures become one kernel, which is told which of them is meant.

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{ExprClosure, Ident, Pat, PatIdent, Result};

use crate::{generated, refuse};

/// Makes each name that a pattern binds the very name that it binds.
struct Rename<'a>(&'a Pat);

impl VisitMut for Rename<'_> {
    fn visit_ident_mut(&mut self, name: &mut Ident) {
        Find(name).visit_pat(self.0);
    }
}

struct Find<'a>(&'a mut Ident);

impl Visit<'_> for Find<'_> {
    fn visit_pat_ident(&mut self, bound: &PatIdent) {
        if bound.ident == *self.0 {
            self.0.set_span(self.0.span().resolved_at(bound.ident.span()));
        }
    }
}

/// `|(index, stage)|`, which runs `term` or, given a prefix, `write`.
pub fn merge(term: &ExprClosure, write: &ExprClosure) -> Result<ExprClosure> {
    let inputs: Vec<&Pat> = write.inputs.iter().collect();
    let (index, prefix, value) = match inputs[..] {
        [index, prefix] => (index, prefix, generated!(write.span() => _)),
        [index, prefix, value] => (index, prefix, value.to_token_stream()),
        _ => {
            return refuse(
                &write.inputs,
                "a scan's second closure takes `|i, prefix|` or `|i, prefix, term|`",
            );
        }
    };
    if term.inputs[0] != *index {
        return refuse(index, "give the index the same name in both closures of a scan");
    }
    // In a `macro_rules!`, names that read alike can still be two names.
    let mut value_of = term.body.clone();
    Rename(index).visit_expr_mut(&mut value_of);
    let (attributes, write) = (&term.attrs, &write.body);
    syn::parse2(generated!(term.span() =>
        #(#attributes)* |(#index, stage)| match stage {
            None => ::spelt::__private::scan_term(&stage, #value_of),
            Some(outcome) => ::spelt::__private::scan_outcome(outcome, |#prefix, #value| #write),
        }
    ))
}

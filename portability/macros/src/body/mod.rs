//! Translates the body of a kernel or portable function. It is walked once for each [`Copy`]; a
//! walk rewrites the tokens in place and builds the syntax tree for lowering.

mod block;
mod call;
mod control;
mod expr;
mod hoist;
mod macros;
mod operator;
mod pattern;
mod print;
mod scope;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use spelt_codegen::syntax::{self, Passing, Probe};
use syn::Ident;

pub use self::block::{line_of, refuse_cfg};
pub use self::expr::{Usage, is_variable_name, unwrapped};
pub use self::pattern::{Position, binding};
pub use self::scope::{Jump, LocalInfo, expansion_of};
use crate::kernel::Kernel;
use crate::{generated, near};

/// Which copy of a body is being written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Copy {
    /// The one that runs on the CPU.
    Native,
    /// The one that never runs, in which probes learn types.
    Twin,
}

pub struct Body {
    pub copy: Copy,
    pub locals: Vec<LocalInfo>,
    /// The locals in scope, innermost last.
    pub visible: Vec<syntax::Local>,
    /// The lowest-numbered mutable local that has been mentioned since a closure last asked.
    oldest_mutable: syntax::Local,
    pub jumps: Vec<Jump>,
    scopes: syntax::Scope,
    /// 1 in the outermost block.
    pub block_depth: usize,
    /// For each probe, the expression that reads its answer.
    facts: Vec<TokenStream>,
    /// The body's own `const` and `use` items, which the facts may name.
    items: Vec<syn::Item>,
    /// A free function's own name, which it must not call.
    pub function: Option<Ident>,
    pub kernel: Option<Kernel>,
}

impl Body {
    pub fn new(copy: Copy) -> Self {
        Self {
            copy,
            locals: Vec::new(),
            visible: Vec::new(),
            oldest_mutable: syntax::Local::MAX,
            jumps: Vec::new(),
            scopes: 0,
            block_depth: 0,
            facts: Vec::new(),
            items: Vec::new(),
            function: None,
            kernel: None,
        }
    }

    /// A new probe, whose answer `read` fetches from it.
    fn probe(&mut self, span: Span, read: impl FnOnce(&Ident) -> TokenStream) -> (Probe, Ident) {
        let number = self.facts.len();
        let name = format_ident!("probe{number}", span = near(span));
        self.facts.push(read(&name));
        (number as Probe, name)
    }

    /// Passes `expr` through a new probe, which is then asked `question`.
    fn observe(&mut self, expr: &mut syn::Expr, span: Span, question: TokenStream) -> Probe {
        let (number, probe) = self.probe(span, |probe| generated!(span => #probe.#question));
        if self.copy == Copy::Twin {
            *expr = syn::Expr::Verbatim(generated!(span => #probe.see(#expr)));
        }
        number
    }

    /// Turns `call`, a call of a sibling, into its value.
    pub fn finish_call(&mut self, call: TokenStream, span: Span) -> (Probe, syn::Expr) {
        let (number, probe) = self.probe(span, |probe| generated!(span => #probe.callee()));
        let value = match self.copy {
            Copy::Native => generated!(span => (#call).value()),
            Copy::Twin => generated!(span => (#call).show(#probe)),
        };
        (number, syn::Expr::Verbatim(value))
    }

    /// An expression of type `Callee`. `copy` is a statement that holds the twin copy of the body.
    pub fn into_twin(
        self,
        name: &'static str,
        receiver: TokenStream,
        (parameters, body): (Vec<syntax::Pattern>, syntax::Expr),
        copy: TokenStream,
    ) -> TokenStream {
        let locals = self.locals.iter().map(|local| crate::static_name(&local.ident)).collect();
        let syntax = syntax::Function { name, locals, parameters, body }.encode();
        let syntax = proc_macro2::Literal::byte_string(&syntax);
        let probes =
            (0..self.facts.len()).map(|k| format_ident!("probe{k}", span = Span::mixed_site()));
        let (facts, items) = (self.facts, self.items);
        let imports = imports();
        quote! {{
            #[allow(warnings, clippy::all, clippy::pedantic, clippy::restriction)]
            let twin = {
                #imports
                #(#items)*
                #(let #probes = ::spelt::__private::Probe::new();)*
                #copy
                ::spelt::__private::source(#receiver, #syntax, ::core::file!(), [#(#facts),*])
            };
            twin
        }}
    }
}

pub fn passing(passing: Passing) -> TokenStream {
    let variant = format_ident!("{}", format!("{passing:?}"));
    quote!(::spelt::__private::Passing::#variant)
}

/// Brings the siblings of the standard library's methods into scope.
pub fn imports() -> TokenStream {
    quote! {
        #[allow(unused_imports)]
        use ::spelt::__private::methods::*;
    }
}

/// A closure body that is type-checked, but neither borrow-checked nor compiled.
pub fn unreachable_body(body: impl quote::ToTokens) -> TokenStream {
    quote!({ loop {} #body })
}

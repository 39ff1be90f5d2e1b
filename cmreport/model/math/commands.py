"""The LaTeX commands that are understood. All are in LaTeX with amsmath and amssymb, or are aliases of one that is."""

from __future__ import annotations

import unicodedata

from cmreport.model.math.tree import MEDIUM, THICK, THIN, Kind, Symbol

INDEPENDENT, DEPENDENT = "⫫", "⫫\u0338"

# The first name for a character is the one that is written out.
_NAMED: dict[Kind, str] = {
    "ordinary": """alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ
        lambda λ mu μ nu ν xi ξ pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ varphi φ chi χ
        psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω
        infty ∞ partial ∂ nabla ∇ emptyset ∅ varnothing ∅ forall ∀ exists ∃ nexists ∄ neg ¬ lnot ¬ ell ℓ hbar ℏ
        aleph ℵ prime ′ top ⊤ bot ⊥ angle ∠ triangle △ square □ checkmark ✓ ldots … dots … cdots ⋯ vdots ⋮ ddots ⋱
        vert | Vert ‖ | ‖ % % _ _ & & # # $ $ backslash \\""",
    "operator": """sum ∑ prod ∏ coprod ∐ int ∫ iint ∬ iiint ∭ oint ∮ bigcup ⋃ bigcap ⋂ bigvee ⋁ bigwedge ⋀
        bigoplus ⨁ bigotimes ⨂""",
    "binary": """pm ± mp ∓ times × div ÷ cdot ⋅ ast ∗ star ⋆ circ ∘ bullet ∙ cup ∪ cap ∩ setminus ∖ wedge ∧ land ∧
        vee ∨ lor ∨ oplus ⊕ ominus ⊖ otimes ⊗ odot ⊙ dagger † ddagger ‡ diamond ⋄ sqcup ⊔""",
    "relation": f"""leq ≤ le ≤ geq ≥ ge ≥ leqslant ⩽ geqslant ⩾ neq ≠ ne ≠ ll ≪ gg ≫ lt < gt > approx ≈ sim ∼ nsim ≁
        simeq ≃ cong ≅ equiv ≡ propto ∝ doteq ≐ triangleq ≜ lesssim ≲ gtrsim ≳ prec ≺ succ ≻ preceq ⪯ succeq ⪰
        in ∈ notin ∉ ni ∋ subset ⊂ supset ⊃ subseteq ⊆ supseteq ⊇ subsetneq ⊊ nsubseteq ⊈ mid | nmid ∤ parallel ∥
        perp ⟂ vdash ⊢ models ⊨ rightarrow → to → leftarrow ← gets ← leftrightarrow ↔ Rightarrow ⇒ Leftarrow ⇐
        Leftrightarrow ⇔ longrightarrow ⟶ longleftarrow ⟵ longleftrightarrow ⟷ Longrightarrow ⟹ implies ⟹
        Longleftrightarrow ⟺ iff ⟺ mapsto ↦ uparrow ↑ downarrow ↓ nrightarrow ↛ nleftarrow ↚ nleftrightarrow ↮
        rightsquigarrow ⇝ leadsto ⇝ dashrightarrow ⇢ indep {INDEPENDENT}
        independent {INDEPENDENT} Vbar {INDEPENDENT}""",
    "open": "{ { lbrace { lbrack [ langle ⟨ lfloor ⌊ lceil ⌈ lvert | lVert ‖",
    "close": "} } rbrace } rbrack ] rangle ⟩ rfloor ⌋ rceil ⌉ rvert | rVert ‖",
    "punctuation": "colon :",
}
SYMBOLS = {
    name: Symbol(character, kind)
    for kind, pairs in _NAMED.items()
    for name, character in zip(pairs.split()[::2], pairs.split()[1::2], strict=True)
}

_TYPED: dict[Kind, str] = {
    "ordinary": "|‖\\%_&#$",
    "binary": "+−",
    "relation": "=<>:",
    "open": "([",
    "close": ")]!?",
    "punctuation": ",;",
}
CHARACTERS = (
    {symbol.text: symbol for symbol in SYMBOLS.values()}
    | {character: Symbol(character, kind) for kind, group in _TYPED.items() for character in group}
    | {"-": Symbol("−", "binary"), "*": SYMBOLS["ast"], "·": SYMBOLS["cdot"], "∣": SYMBOLS["mid"]}
)

FUNCTIONS_WITH_LIMITS = ("lim", "limsup", "liminf", "max", "min", "sup", "inf", "argmax", "argmin")
FUNCTIONS = (
    *FUNCTIONS_WITH_LIMITS, "log", "ln", "exp", "Pr", "det", "dim", "arg", "deg", "gcd", "logit", "expit", "sin", "cos",
    "tan", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan",
)  # fmt: skip
SPACES = {",": THIN, ":": MEDIUM, ">": MEDIUM, ";": THICK, " ": THICK, "!": -THIN, "quad": 1.0, "qquad": 2.0}
BRACKETS = "()[]{}⟨⟩⌊⌋⌈⌉|‖/"
SIZES = {"big": 1, "Big": 2, "bigg": 3, "Bigg": 4}
ACCENTS = {
    "hat": "ˆ", "widehat": "ˆ", "tilde": "˜", "widetilde": "˜", "bar": "¯", "dot": "˙", "ddot": "¨", "check": "ˇ",
    "breve": "˘", "acute": "´", "grave": "`", "vec": "→", "overline": "¯", "underline": "_",
}  # fmt: skip
MATH_FONTS = {
    "mathrm": "mathrm", "mathit": "mathit", "mathbf": "mathbf", "boldsymbol": "boldsymbol", "bm": "boldsymbol",
    "mathbb": "mathbb", "mathbbm": "mathbb", "mathcal": "mathcal", "mathscr": "mathcal", "mathfrak": "mathfrak",
    "mathsf": "mathsf", "mathtt": "mathrm", "mathnormal": "",
}  # fmt: skip
TEXT_FONTS = {
    "text": "text", "textrm": "text", "textnormal": "text", "textup": "text", "mbox": "text", "textsf": "text",
    "texttt": "text", "textit": "textit", "emph": "textit", "textbf": "textbf",
}  # fmt: skip
TEXT_ESCAPES = {"textbackslash": "\\", "textasciitilde": "~", "textasciicircum": "^", ",": " ", ";": " "} | {
    character: character for character in "%_&#${} "
}
KINDS: dict[str, Kind] = {
    "mathord": "ordinary", "mathop": "operator", "mathbin": "binary", "mathrel": "relation", "mathopen": "open",
    "mathclose": "close", "mathpunct": "punctuation",
}  # fmt: skip
# Each environment's brackets and the alignment of its columns.
ENVIRONMENTS = {
    "matrix": ("", "", "c"), "pmatrix": ("(", ")", "c"), "bmatrix": ("[", "]", "c"), "vmatrix": ("|", "|", "c"),
    "cases": ("{", "", "l"), "array": ("", "", "c"), "aligned": ("", "", "rl"), "align": ("", "", "rl"),
    "split": ("", "", "rl"), "gathered": ("", "", "c"), "gather": ("", "", "c"), "equation": ("", "", "c"),
}  # fmt: skip
IGNORED = ("displaystyle", "textstyle", "scriptstyle", "nonumber", "notag", "middle", "nobreak")

_ALPHABETS = {
    "boldsymbol": ("BOLD ITALIC", "BOLD"),
    "mathbb": ("DOUBLE-STRUCK",),
    "mathcal": ("SCRIPT",),
    "mathfrak": ("FRAKTUR", "BLACK-LETTER"),
    "mathsf": ("SANS-SERIF",),
}


def styled(symbol: Symbol) -> str:
    """Its text, in Unicode's own alphabet for its font where there is one."""
    alphabets = _ALPHABETS.get(symbol.font)
    if not alphabets or len(symbol.text) != 1:
        return symbol.text
    name = unicodedata.name(symbol.text, "").replace("LATIN ", "").replace("GREEK ", "").replace("LETTER ", "")
    for alphabet in alphabets:
        for prefix in ("MATHEMATICAL ", ""):
            try:
                return unicodedata.lookup(f"{prefix}{alphabet} {name.replace('LUNATE ', '')}")
            except KeyError:
                continue
    return symbol.text

package jsondoc

import "strings"

// parser builds the tree by recursive descent.
type parser struct {
	scanner
	depth, values int
}

func (p *parser) document() (*Value, error) {
	if err := p.checkEncoding(); err != nil {
		return nil, err
	}
	p.skipGap()
	root := &Value{span: span{head: p.pos}}
	if err := p.value(root); err != nil {
		return nil, err
	}
	if p.skipGap(); !p.atEnd() {
		return nil, p.expected("nothing more after the outermost value")
	}
	return root, nil
}

func (p *parser) value(v *Value) (err error) {
	if p.values++; p.values > MaxValues {
		return p.failAt(p.pos, "the text must hold %d values or fewer", MaxValues)
	}
	v.start = p.pos
	switch c := p.peek(); {
	case c == '{':
		v.kind = Object
		err = p.container(v, "}")
	case c == '[':
		v.kind = Array
		err = p.container(v, "]")
	case c == '"' || c == '\'':
		v.kind = String
		v.scalar, err = p.quoted()
	case p.take("true") || p.take("false"):
		v.kind, v.scalar.strict = Bool, p.text[v.start:p.pos]
	case p.take("null"):
		v.kind, v.scalar.strict = Null, "null"
	case p.atNumber():
		v.kind = Number
		v.scalar, err = p.number()
	default:
		err = p.expected("a value, such as text in quotes")
	}
	v.end = p.pos
	return err
}

func (p *parser) atNumber() bool {
	return strings.IndexByte("+-."+decimalDigits, p.peek()) >= 0 ||
		strings.HasPrefix(p.rest(), "Infinity") || strings.HasPrefix(p.rest(), "NaN")
}

func (p *parser) container(v *Value, closer string) error {
	if p.depth++; p.depth > MaxDepth {
		return p.failAt(p.pos, "values must be nested %d levels deep or fewer", MaxDepth)
	}
	p.pos++
	before := p.skipGap()
	for !p.take(closer) {
		child := &Value{span: span{head: p.pos, lineBreak: before.lineBreak}}
		if err := p.child(child, v.kind); err != nil {
			return err
		}
		v.children = append(v.children, child)

		before = p.skipGap()
		if p.take(",") {
			child.comma = p.pos - 1
			before = p.skipGap()
		} else if p.peek() != closer[0] {
			return p.expected("a comma or " + closer)
		}
	}
	v.tail = before.tail
	p.depth--
	return nil
}

func (p *parser) child(v *Value, parent Kind) (err error) {
	if parent == Array {
		return p.value(v)
	}
	if v.key, err = p.key(); err != nil {
		return err
	}
	v.keyEnd = p.pos
	if p.skipGap(); !p.take(":") {
		return p.expected("a colon after the key")
	}
	p.skipGap()
	return p.value(v)
}

func (p *parser) key() (token, error) {
	if c := p.peek(); c == '"' || c == '\'' {
		return p.quoted()
	}
	if key, ok := p.bareKey(); ok {
		return key, nil
	}
	return token{}, p.expected("a key or }")
}

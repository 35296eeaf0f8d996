// For `benchmarks.lexers`.
package main

import (
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"strings"
	"unicode/utf8"
)

func spans(text []byte) string {
	var s scanner.Scanner
	var found strings.Builder
	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, text, nil, scanner.ScanComments)
	bytes, runes := 0, 0
	for at, kind, literal := s.Scan(); kind != token.EOF; at, kind, literal = s.Scan() {
		if name := map[token.Token]string{token.COMMENT: "c", token.STRING: "s", token.CHAR: "s"}[kind]; name != "" {
			bytes, runes = file.Offset(at), runes+utf8.RuneCount(text[bytes:file.Offset(at)])
			fmt.Fprintf(&found, "%s %d %d ", name, runes, runes+utf8.RuneCountInString(literal))
		}
	}
	if s.ErrorCount > 0 {
		return "invalid"
	}
	return found.String()
}

func main() {
	list, _ := os.ReadFile(os.Args[1])
	for _, path := range strings.Split(string(list), "\n") {
		text, _ := os.ReadFile(path)
		fmt.Println(spans(text))
	}
}

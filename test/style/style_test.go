// Package style_test holds the rules for the code that no linter has.
package style_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

// hiddenAssignments returns where an if or a switch changes a variable that outlives it. Declaring one is fine.
func hiddenAssignments(files *token.FileSet, file *ast.File) (positions []string) {
	for node := range ast.Preorder(file) {
		var first ast.Stmt
		switch statement := node.(type) {
		case *ast.IfStmt:
			first = statement.Init
		case *ast.SwitchStmt:
			first = statement.Init
		}
		assignment, isAssignment := first.(*ast.AssignStmt)
		if first != nil && (!isAssignment || assignment.Tok != token.DEFINE) {
			positions = append(positions, files.Position(first.Pos()).String())
		}
	}
	return positions
}

func TestTheRuleFindsAnAssignmentButNoDeclaration(t *testing.T) {
	g, files := NewWithT(t), token.NewFileSet()
	file, err := parser.ParseFile(files, "a.go",
		"package a; func f() { if a := 1; a > 0 {}\nif b++; b > 0 {}\nswitch c = 1; {} }", 0)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(hiddenAssignments(files, file)).To(HaveExactElements("a.go:2:4", "a.go:3:8"))
}

func TestNoConditionHidesAnAssignment(t *testing.T) {
	g, files := NewWithT(t), token.NewFileSet()
	var hidden []string
	for _, top := range []string{"api", "cmd", "reconciler", "webhook", "test"} {
		g.Expect(filepath.WalkDir(repository.Path(top), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") {
				return err
			}
			file, err := parser.ParseFile(files, path, nil, 0)
			if err == nil {
				hidden = append(hidden, hiddenAssignments(files, file)...)
			}
			return err
		})).To(Succeed())
	}
	g.Expect(hidden).To(BeEmpty())
}

// For `benchmarks.lexers`. javac's scanner skips comments, so they are what lies between its tokens.
import com.sun.tools.javac.file.JavacFileManager;
import com.sun.tools.javac.parser.ScannerFactory;
import com.sun.tools.javac.parser.Tokens.TokenKind;
import com.sun.tools.javac.util.Context;
import java.nio.file.Files;
import java.nio.file.Path;

class Spans {
  static String spans(String text) {
    var context = new Context();
    JavacFileManager.preRegister(context);
    var scanner = ScannerFactory.instance(context).newScanner(text, false);
    var found = new StringBuilder();
    for (int end = 0; ; end = scanner.token().endPos) {
      scanner.nextToken();
      var token = scanner.token();
      if (token.kind == TokenKind.ERROR) return "invalid";
      if (!text.substring(end, token.pos).isBlank()) found.append("c " + end + " " + token.pos + " ");
      if (token.kind == TokenKind.EOF) return found.toString();
      if (token.kind == TokenKind.STRINGLITERAL || token.kind == TokenKind.CHARLITERAL) {
        found.append("s " + token.pos + " " + token.endPos + " ");
      }
    }
  }

  public static void main(String[] list) throws Exception {
    for (var path : Files.readAllLines(Path.of(list[0]))) System.out.println(spans(Files.readString(Path.of(path))));
  }
}

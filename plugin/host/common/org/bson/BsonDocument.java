package org.bson;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** One level of a JSON object. The values stay text. */
public class BsonDocument extends BsonValue {
    public final Map<String, String> members = new LinkedHashMap<>();

    public static BsonDocument parse(String json) {
        String text = json.strip();
        if (!text.startsWith("{") || !text.endsWith("}")) {
            throw new IllegalArgumentException("not a JSON object");
        }
        BsonDocument document = new BsonDocument();
        int depth = 0;
        int start = 1;
        boolean quoted = false;
        for (int at = 0; at < text.length(); at++) {
            char letter = text.charAt(at);
            if (quoted) {
                quoted = letter != '"';
                at += letter == '\\' ? 1 : 0;
            } else if (letter == '"') {
                quoted = true;
            } else if (letter == '{' || letter == '[') {
                depth++;
            } else if (depth == 1 && (letter == ',' || letter == '}')) {
                document.add(text.substring(start, at).strip());
                start = at + 1;
            }
            if (!quoted && (letter == '}' || letter == ']')) {
                depth--;
            }
        }
        if (depth != 0 || quoted) {
            throw new IllegalArgumentException("the JSON ends too soon");
        }
        return document;
    }

    private void add(String member) {
        if (!member.isEmpty()) {
            int end = member.indexOf('"', 1);
            members.put(member.substring(1, end), member.substring(member.indexOf(':', end) + 1).strip());
        }
    }

    public Set<String> keySet() {
        return members.keySet();
    }

    /** As in BSON, the order of keys does not count, and 1 is not 1.0. */
    @Override
    public boolean equals(Object other) {
        return other instanceof BsonDocument document && sorted().equals(document.sorted());
    }

    @Override
    public int hashCode() {
        return sorted().hashCode();
    }

    /** With every object inside it laid out afresh. */
    public String sorted() {
        BsonDocument copy = new BsonDocument();
        new TreeMap<>(members).forEach((key, value) ->
            copy.members.put(key, value.startsWith("{") ? parse(value).sorted() : value.replaceAll(",\\s+", ",")));
        return copy.toString();
    }

    @Override
    public String toString() {
        return members.entrySet().stream().map(member -> '"' + member.getKey() + "\": " + member.getValue())
            .collect(Collectors.joining(",\n", "{\n", "\n}"));
    }
}

package com.hypixel.hytale.component;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/** A save is not the loaded text: components and sets come in another order, and an old inventory is split up. */
public class ComponentRegistry<E> {
    private static final List<String> CONTAINERS = List.of("Storage", "HotBar", "Armor", "Utility", "Backpack", "Tool");
    private static final Pattern SET = Pattern.compile("(\"(?:KnownRecipes|DiscoveredZones)\": \\[)([^\\]]*)");

    public BsonDocument serialize(Holder<E> holder) {
        BsonDocument components = new BsonDocument();
        components.members.putAll(holder.saved);
        BsonDocument document = new BsonDocument();
        document.members.put("Components", components.toString());
        return document;
    }

    public Holder<E> deserialize(BsonDocument document) {
        String components = document.members.getOrDefault("Components", "{}");
        Map<String, String> saved = new ConcurrentHashMap<>(BsonDocument.parse(components).members);
        if (saved.containsKey("Player")) {
            BsonDocument player = BsonDocument.parse(SET.matcher(saved.get("Player")).replaceAll(set ->
                Matcher.quoteReplacement(set.group(1) + sorted(set.group(2)))));
            if (Integer.parseInt(player.members.getOrDefault("Version", "0")) > 5) {
                throw new IllegalArgumentException("the player is newer than this build");
            }
            BsonDocument inventory = BsonDocument.parse(player.members.getOrDefault("Inventory", "{}"));
            for (String name : CONTAINERS) {
                if (inventory.members.containsKey(name)) {
                    String component = name.replace("Bar", "bar") + "Inventory";
                    saved.put(component, "{\"Inventory\": " + inventory.members.get(name) + "}");
                }
            }
            player.members.remove("Inventory");
            saved.put("Player", player.toString());
        }
        return new Holder<>(saved);
    }

    private static String sorted(String items) {
        return Arrays.stream(items.split(",")).map(String::strip).sorted().collect(Collectors.joining(", "));
    }
}

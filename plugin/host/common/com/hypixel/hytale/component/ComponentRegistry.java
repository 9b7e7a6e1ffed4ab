package com.hypixel.hytale.component;

import com.hypixel.hytale.server.core.entity.entities.Player;
import com.hypixel.hytale.server.core.inventory.InventoryComponent;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import standin.Server;

/** A save is not the loaded text: components and sets come in another order, and an old inventory is split up. */
public class ComponentRegistry<E> {
    private static final List<String> CONTAINERS = List.of("Storage", "HotBar", "Armor", "Utility", "Backpack", "Tool");
    private static final Pattern SET = Pattern.compile("(\"(?:KnownRecipes|DiscoveredZones)\": \\[)([^\\]]*)");

    /** Every component that has an {@code Inventory} is registered, as if by the game or by a mod. */
    public static class Data<E> {
        public ComponentType<EntityStore, ?> getComponentType(String id) {
            return id.equals("Player") ? Player.getComponentType() : InventoryComponent.typeOf(id);
        }
    }

    public Data<E> getData() {
        if (Server.WORLDS.values().stream().noneMatch(standin.World::isThisThread)) {
            throw new AssertionError("not on a world's thread");
        }
        return new Data<>();
    }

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
            String whole = Server.splitsInventories ? player.members.remove("Inventory") : null;
            BsonDocument inventory = BsonDocument.parse(whole == null ? "{}" : whole);
            for (String name : CONTAINERS) {
                if (inventory.members.containsKey(name)) {
                    String component = name.replace("Bar", "bar") + "Inventory";
                    saved.put(component, "{\"Inventory\": " + inventory.members.get(name) + "}");
                }
            }
            saved.put("Player", player.toString());
        }
        return new Holder<>(saved);
    }

    private static String sorted(String items) {
        return Arrays.stream(items.split(",")).map(String::strip).sorted().collect(Collectors.joining(", "));
    }
}

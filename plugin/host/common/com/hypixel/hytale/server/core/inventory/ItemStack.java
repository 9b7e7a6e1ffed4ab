package com.hypixel.hytale.server.core.inventory;

import com.hypixel.hytale.codec.builder.BuilderCodec;
import org.bson.BsonDocument;

/** As it is written in a player's file. */
public record ItemStack(String json) {
    public static final ItemStack EMPTY = new ItemStack(null);
    public static final BuilderCodec<ItemStack> CODEC =
        new BuilderCodec<>(ItemStack::decode, stack -> BsonDocument.parse(BsonDocument.parse(stack.json).sorted()));

    public static ItemStack of(String id, int quantity) {
        return decode(BsonDocument.parse("{\"Id\": \"" + id + "\", \"Quantity\": " + quantity + "}"));
    }

    public static boolean isEmpty(ItemStack stack) {
        return stack == null || stack.json == null;
    }

    public String id() {
        return BsonDocument.parse(json).members.get("Id").replace("\"", "");
    }

    public int quantity() {
        return Integer.parseInt(BsonDocument.parse(json).members.get("Quantity"));
    }

    public ItemStack withQuantity(int quantity) {
        BsonDocument fields = BsonDocument.parse(json);
        fields.members.put("Quantity", String.valueOf(quantity));
        return quantity == 0 ? EMPTY : decode(fields);
    }

    private static ItemStack decode(BsonDocument fields) {
        fields.members.putIfAbsent("Quantity", "1");
        fields.members.putIfAbsent("Durability", "0.0");
        fields.members.putIfAbsent("MaxDurability", "0.0");
        if (!fields.members.containsKey("Id") || Integer.parseInt(fields.members.get("Quantity")) < 1) {
            throw new IllegalArgumentException("not a valid stack");
        }
        return new ItemStack(fields.toString());
    }
}

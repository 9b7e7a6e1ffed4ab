package com.hypixel.hytale.server.core.inventory.container;

import com.hypixel.hytale.server.core.inventory.ItemStack;
import com.hypixel.hytale.server.core.inventory.transaction.ItemStackSlotTransaction;

public abstract class ItemContainer {
    public abstract short getCapacity();
    public abstract ItemStack getItemStack(short slot);
    public abstract ItemStackSlotTransaction setItemStackForSlot(short slot, ItemStack stack, boolean filter);
}
